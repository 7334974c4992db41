import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { debuglog } from "node:util";
import type { Clang, ParseOptions, TranslationUnit } from "../../clang/index.js";
import { extractUnit, type ExtractOptions } from "../../extract/extract-unit.js";
import type { UnitFacts } from "../../extract/unit-facts.js";
import { hasErrors, type Diagnostic } from "../../../../model/diagnostic.js";
import type { Cache } from "../../../../support/cache.js";
import { digest } from "../../../../support/digest.js";
import { FileView } from "../../../../support/file-view.js";
import { InputRecorder } from "../../../../toolchain/inputs.js";
import type { TranslationUnitSpec } from "../../../../toolchain/plan.js";
import { withoutPrefix } from "../leading-includes.js";
import { CLANGS_VIEW, CompilerViews, fallbacksOf, type CompilerView } from "./compiler-view.js";
import type { BuiltHeader, HeaderTask, ParsedUnit, UnitTask } from "./tasks.js";

const log = debuglog("ffi-gen");

/** A file's time may lag behind the clock by a tick of the kernel. */
const CLOCK_LAG_MS = 10;
/** A precompiled header does not keep what `#pragma push_macro` saved. These make clang say so. */
const REPORT_LOST_MACROS = ["-Wignored-pragmas", "-Wsystem-headers"];

interface Extracted {
  facts: UnitFacts;
  files: string[];
  /** The precompiled header that it was parsed with. */
  header?: BuiltHeader;
}

/** A worker's libclang, with what the worker has learned about the files around it. */
export class UnitReader {
  readonly #views = new CompilerViews();
  readonly #recorder = new InputRecorder();
  /** From here on, files are remembered, so a later change must not pass for what was read. */
  readonly #startedAt = Date.now() - CLOCK_LAG_MS;

  constructor(
    readonly clang: Clang,
    readonly cache: Cache,
    readonly options: ExtractOptions,
  ) {}

  read({ unit, header }: UnitTask): ParsedUnit {
    const view = this.#views.of(unit);
    const readAfter = (header?: BuiltHeader): Extracted =>
      "failure" in view
        ? this.#readWithoutCompiler(unit, header, view.failure)
        : this.#readAsCompiler(unit, header, view);
    let result = readAfter(header);
    // An error may come from the precompiled file, so a plain parse must confirm it.
    if (result.header && hasErrors(result.facts.diagnostics)) result = readAfter(undefined);
    const precompiled = new Set(result.header?.files);
    const files = [unit.file, ...result.files.filter((file) => !precompiled.has(file))];
    const inputs = this.#recorder.snapshot(unit, files, this.#startedAt);
    return { facts: result.facts, inputs, headerInputs: result.header?.inputs };
  }

  precompile({ key, unit, prefix }: HeaderTask): BuiltHeader | null {
    const answer = this.#views.of(unit);
    const view = "failure" in answer ? CLANGS_VIEW : answer;
    // It exists only in memory. Quoted names are looked for beside it.
    const source = join(dirname(unit.file), `.${key}.h`);
    const text = prefix.operands.map((operand) => `#include ${operand}\n`).join("");
    const texts = new Map(view.texts).set(source, text);
    const flags = [...unit.arguments, ...view.arguments];
    return this.#parse(source, flags, texts, { forSerialization: true }, (parsed) => {
      const path = this.cache.attachment(key, "pch");
      const files = parsed.includes().slice(1);
      if (parsed.errors().length > 0 || files.includes(unit.file) || !parsed.save(path))
        return null;
      const inputs = this.#recorder.snapshot(unit, files, this.#startedAt);
      const current = new FileView();
      const own = current.snapshot([path], Infinity);
      own.files.push(...current.stamps(files));
      const header = {
        path,
        prefix,
        files,
        edits: digestOfEdits(view, files),
        own,
        inputs: digest(inputs),
      };
      this.cache.write(header.inputs, inputs);
      this.cache.write(key, header);
      return header;
    });
  }

  #readAsCompiler(
    unit: TranslationUnitSpec,
    header: BuiltHeader | undefined,
    view: CompilerView,
  ): Extracted {
    const real = this.#extract(unit, view, header);
    const files = [...real.files, ...view.files];
    const errors = compilerErrorsOf(real);
    // A branch may be written for that compiler alone. Clang's will do if no binding differs.
    let hasReadable = false;
    for (const fallback of fallbacksOf(view, unit, errors)) {
      const other = this.#extract(unit, fallback, header);
      files.push(...other.files);
      if (hasErrors(other.facts.diagnostics) || compilerErrorsOf(other).length >= errors.length)
        continue;
      if (haveSameBindings(real, other)) return { ...withSharedDefinitions(other, real), files };
      hasReadable = true;
    }
    if (!hasReadable) return { ...real, files };
    const remedy =
      `libclang cannot read a branch that ${unit.compilers[0]} takes, and a binding depends on ` +
      "it. Write that branch so that clang accepts it too.";
    const diagnostics = real.facts.diagnostics.map((each) =>
      each.severity === "error" ? { ...each, remedy } : each,
    );
    return { ...real, facts: { ...real.facts, diagnostics }, files };
  }

  #readWithoutCompiler(
    unit: TranslationUnitSpec,
    header: BuiltHeader | undefined,
    why: string,
  ): Extracted {
    const clangs = this.#extract(unit, CLANGS_VIEW, header);
    const other = hasErrors(clangs.facts.diagnostics)
      ? undefined
      : this.#views.ofAnotherCompiler(unit, clangs.files);
    if (!other) return clangs;
    const others = this.#extract(unit, other);
    if (haveSameBindings(clangs, others)) return withSharedDefinitions(clangs, others);
    const error: Diagnostic = {
      severity: "error",
      code: "compiler-dependent",
      message: `a binding depends on the compiler's macros, which could not be asked for: ${why}`,
      remedy: "Set CXX to the build's compiler, or pass its compile_commands.json with -p.",
      location: other.location,
    };
    return { ...clangs, facts: { ...clangs.facts, diagnostics: [error] } };
  }

  #extract(unit: TranslationUnitSpec, view: CompilerView, header?: BuiltHeader): Extracted {
    const flags = [...unit.arguments, ...view.arguments];
    const extract = (parsed: TranslationUnit): Extracted => ({
      facts: extractUnit(parsed, this.options, { unsaved: asBytes(view.texts) }),
      files: parsed.includes(),
    });
    const rest =
      header?.edits === digestOfEdits(view, header?.files ?? []) &&
      withoutPrefix(view.texts.get(unit.file) ?? readFileSync(unit.file, "latin1"), header.prefix);
    if (header && rest) {
      const options = { precompiledHeader: header.path, precompiledFiles: header.files };
      const texts = new Map(view.texts).set(unit.file, rest);
      const result = this.#parse(
        unit.file,
        [...flags, ...REPORT_LOST_MACROS],
        texts,
        options,
        (parsed) =>
          parsed.diagnostics().some(({ message }) => message.includes("could not pop"))
            ? undefined
            : extract(parsed),
      );
      if (result) return { ...result, header };
    }
    return this.#parse(unit.file, flags, view.texts, {}, extract);
  }

  #parse<T>(
    file: string,
    flags: string[],
    texts: Map<string, string>,
    options: ParseOptions,
    use: (unit: TranslationUnit) => T,
  ): T {
    const started = process.cpuUsage();
    const unit = this.clang.parse(file, flags, { ...options, unsaved: asBytes(texts) });
    const parsing = cpuMilliseconds(started);
    try {
      return use(unit);
    } finally {
      unit.dispose();
      const manner = options.precompiledHeader ? "after a precompiled header" : "from the start";
      const peak = Math.round(process.resourceUsage().maxRSS / 1024);
      log(
        `%s: ${cpuMilliseconds(started)} ms, ${parsing} of them to parse ${manner}; ${peak} MiB so far`,
        file,
      );
    }
  }
}

function asBytes(texts: Map<string, string>): Record<string, Buffer> {
  return Object.fromEntries([...texts].map(([path, text]) => [path, Buffer.from(text, "latin1")]));
}

function compilerErrorsOf({ facts }: Extracted): Diagnostic[] {
  return facts.diagnostics.filter(
    ({ severity, code }) => severity === "error" || code === "error-in-body",
  );
}

function digestOfEdits(view: CompilerView, files: string[]): string {
  return digest(
    view.arguments,
    files.map((file) => view.texts.get(file)),
  );
}

function haveSameBindings({ facts: a }: Extracted, { facts: b }: Extracted): boolean {
  const others = { definitions: {}, diagnostics: [], findings: [] };
  return digest({ ...a, ...others }) === digest({ ...b, ...others });
}

/** A definition only adds docs and contracts to another file's binding, so a disputed one can go. */
function withSharedDefinitions(chosen: Extracted, other: Extracted): Extracted {
  const shared = Object.entries(chosen.facts.definitions).filter(
    ([usr, facts]) => digest(facts) === digest(other.facts.definitions[usr]),
  );
  return { ...chosen, facts: { ...chosen.facts, definitions: Object.fromEntries(shared) } };
}

function cpuMilliseconds(since: NodeJS.CpuUsage): number {
  const { user, system } = process.cpuUsage(since);
  return Math.round((user + system) / 1000);
}
