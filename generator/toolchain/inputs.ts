// What a compile or a parse depends on. `build` and the reader share it, so that an object is stale
// exactly when the bindings of its source are.
import { readFileSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { attempt } from "../support/attempt.js";
import { FileView } from "../support/file-view.js";
import { physicalPath } from "../support/real-path.js";
import type { Snapshot } from "../support/snapshot.js";
import { blankNonCode, directivesOf, fromLatin1, isInclude } from "./directives.js";
import { valuesOf } from "./flag-table.js";
import { isUserFile, planReading, type TranslationUnitSpec } from "./plan.js";
import { digestOfOutput } from "./preprocessor.js";

/** It also matches wrappers such as `_CCCL_HAS_INCLUDE(`, and comments, which does no harm. */
const HEADER_NAME =
  /(?:#\s*(?:include|import)\w*|(has_include)\w*\s*\()\s*(?:<([^>\n]+)>|"([^"\n]+)")/gi;
const PLAIN_HAS_INCLUDE = /__has_include\w*\s*\(\s*[<@]|defined[\s(]*__has_include/g;

/** The headers that a file asks for. */
interface Lookups {
  names: { name: string; quoted: boolean; isTest: boolean }[];
  /** Whether a macro spells one of them, so that only the preprocessor can know it. */
  computed: boolean;
}

/** Takes snapshots, and reads each file only once for all of them. */
export class InputRecorder {
  readonly #view = new FileView();
  readonly #lookups = new Map<string, Lookups>();

  /** Records `files`, and each place where a new file would be found instead of one of them. */
  snapshot(unit: TranslationUnitSpec, files: string[], readAt: number): Snapshot {
    const view = this.#view;
    const read = new Set(files);
    const absent = new Set<string>();
    const targets = new Map<string, string>();
    const probe = (folder: string, name: string, isTest: boolean): void => {
      // Not normalised: after a symbolic link, `..` leads elsewhere.
      const path = isAbsolute(name) ? name : `${folder}/${name}`.replace(/\/\.?(?=\/)/g, "");
      const missing = view.firstMissing(path);
      if (missing) absent.add(missing);
      else if (!read.has(path) && (isTest || view.target(path) !== path)) {
        targets.set(path, view.target(path));
      }
    };
    const searched = new Set<string>();
    const lookUp = ({ names }: Lookups, folder: string): void => {
      for (const { name, quoted, isTest } of names) {
        if (quoted) probe(folder, name, isTest);
        if (searched.has(name) && !isTest) continue;
        searched.add(name);
        for (const each of unit.searchPath) probe(each, name, isTest);
      }
    };

    const commandLine = lookupsIn(
      asDirectives(unit.arguments.filter((word) => word !== "-Xclang")),
      true,
    );
    lookUp(commandLine, resolve());
    let { computed } = commandLine;
    for (const file of read) {
      const lookups = this.#lookupsOf(file, unit);
      lookUp(lookups, dirname(file));
      computed ||= lookups.computed;
    }
    const snapshot = {
      ...view.snapshot([...read], readAt),
      absent: [...absent],
      targets: [...targets],
    };
    if (!computed) return snapshot;
    const command = [...(unit.preprocessor ?? []), unit.file];
    const digest = unit.preprocessor && digestOfOutput(command);
    return digest
      ? { ...snapshot, preprocessed: { command, digest } }
      : { ...snapshot, unstable: true };
  }

  #lookupsOf(file: string, unit: TranslationUnitSpec): Lookups {
    let lookups = this.#lookups.get(file);
    if (!lookups) {
      const text = this.#view.status(file) && attempt(() => readFileSync(file, "latin1"));
      this.#lookups.set(file, (lookups = lookupsIn(text ?? "", isUserFile(file, unit))));
    }
    return lookups;
  }
}

/** The inputs of a compile that has just run. `filesRead` starts with its source, as a depfile does. */
export function snapshotOfCompile(
  command: string[],
  filesRead: string[],
  startedAt: number,
): Snapshot {
  const source = resolve(filesRead[0] ?? "");
  const options = {
    includeDirectories: [],
    defines: [],
    flags: [],
    commands: { [source]: command },
  };
  const plan = planReading([source], options);
  const unit = plan.units[0] as TranslationUnitSpec;
  const files = [...filesRead.map((file) => physicalPath(file)), ...plan.inputs];
  const snapshot = new InputRecorder().snapshot(unit, files, startedAt);
  snapshot.files.push(...new FileView().stamps(unit.compilers));
  return snapshot;
}

function lookupsIn(text: string, isUsers: boolean): Lookups {
  const names = [...text.matchAll(HEADER_NAME)].map(([, test, angled, quoted = ""]) => ({
    name: fromLatin1(angled ?? quoted),
    quoted: angled === undefined,
    isTest: test !== undefined,
  }));
  return { names, computed: isUsers && computesAName(text) };
}

function computesAName(text: string): boolean {
  if (
    !/__has_include|#\s*(include|import)\w*\s*[^\s\w<"]|#\s*(include|import)\w*\s+\w/.test(text)
  ) {
    return false;
  }
  return directivesOf(blankNonCode(text)).some((directive) => {
    const { keyword, operand, start } = directive;
    if (isInclude(directive)) return !/^\w+\s*[<"]/.test(text.slice(start, directive.end));
    if (keyword === "define") return /\w.*\b__has_include/s.test(operand);
    const isCondition = keyword === "if" || keyword === "elif";
    return isCondition && operand.replace(PLAIN_HAS_INCLUDE, "").includes("__has_include");
  });
}

/** The command line's macros and forced includes, as the text that they stand for. */
function asDirectives(words: string[]): string {
  const lines = [
    ...valuesOf(words, "-D").map((macro) => `#define ${macro.replace("=", " ")}`),
    ...valuesOf(words, "-include", "-imacros").map((name) => `#include "${name}"`),
  ];
  return Buffer.from(lines.join("\n")).toString("latin1");
}
