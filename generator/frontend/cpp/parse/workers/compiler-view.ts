// libclang has clang's macros, which the platform's headers need. The user's files must still mean
// what they mean to the real compiler, so libclang is given edited copies of them.
import { readFileSync } from "node:fs";
import type { Diagnostic, SourceLocation } from "../../../../model/diagnostic.js";
import { append } from "../../../../model/collections.js";
import { attempt } from "../../../../support/attempt.js";
import { blankNonCode, hasUnclosedQuote } from "../../../../toolchain/directives.js";
import { isInside } from "../../../../support/real-path.js";
import { isUserFile, type TranslationUnitSpec } from "../../../../toolchain/plan.js";
import {
  expandingMacros,
  imitatesLineMarker,
  readPreprocessed,
  runPreprocessor,
  withoutImitatedMarkers,
  type Inclusion,
} from "../../../../toolchain/preprocessor.js";
import { conditionalsOf, decideBranches, type Edit } from "./branches.js";

/** What to add to a parse. */
export interface CompilerView {
  /** By path: the edited text, as Latin-1. */
  texts: Map<string, string>;
  arguments: string[];
  /** The user's files that the compiler read. */
  files: string[];
}

export const CLANGS_VIEW: CompilerView = { texts: new Map(), arguments: [], files: [] };

/** The macros that say which compiler this is, and how it runs. */
const IDENTITY =
  /\b__(GNU[CG]\w*|clang\w*|llvm|VERSION|OPTIMIZE\w*|NO_INLINE|NVCC\w*|CUDA|CUDACC_(VER|DEBUG|RDC)\w*|CUDA_(ARCH_LIST|API_VER\w*))__\b/g;

interface Source {
  text: string;
  conditionals: ReturnType<typeof conditionalsOf>;
  /** They turn `__GNUC__` into `$_GNUC__`, which can have the real compiler's value. */
  renames: Edit[];
  /** Whether a preprocessor that runs only the directives would misread it. */
  needsExpansion: boolean;
}

/** Views that may avoid `errors`: clang's for the include folders that have them, then for all. */
export function fallbacksOf(
  view: CompilerView,
  unit: TranslationUnitSpec,
  errors: Diagnostic[],
): CompilerView[] {
  if (errors.length === 0 || view.texts.size === 0) return [];
  const folders = unit.searchPath.filter((folder) =>
    errors.some(({ location }) => location && isInside(location.file, [folder])),
  );
  const kept = [...view.texts].filter(([file]) => file === unit.file || !isInside(file, folders));
  const views = [kept, []].map((texts) => ({ ...view, texts: new Map(texts) }));
  return kept.length === 0 || kept.length === view.texts.size ? views.slice(1) : views;
}

/** Reads each header once. */
export class CompilerViews {
  readonly #headers = new Map<string, Source>();

  /** Asks the real compiler. If it cannot answer, the result says why. */
  of(unit: TranslationUnitSpec): CompilerView | { failure: string } {
    if (unit.hasClangsMacros) return CLANGS_VIEW;
    if (!unit.preprocessor) return { failure: "no C++ compiler was found" };
    const command = [...unit.preprocessor, unit.file];
    const quick = this.#ask(unit, command, true);
    const isMisread =
      "failure" in quick || quick.files.some((file) => this.#sourceOf(file, unit).needsExpansion);
    return isMisread ? this.#ask(unit, expandingMacros(command), false) : quick;
  }

  #ask(
    unit: TranslationUnitSpec,
    command: string[],
    keepsLines: boolean,
  ): CompilerView | { failure: string } {
    const result = runPreprocessor(command);
    if ("failure" in result) return result;
    const output = keepsLines ? result.output : withoutImitatedMarkers(result.output);
    const { inclusions, predefined } = readPreprocessed(output);
    const byFile = new Map<string, Inclusion[]>();
    for (const inclusion of inclusions) append(byFile, inclusion.file, inclusion);
    return this.#view(unit, byFile, predefined, keepsLines);
  }

  /**
   * The view of a compiler that is not clang, to find out whether the difference matters, and the
   * first place in `files` where it could.
   */
  ofAnotherCompiler(
    unit: TranslationUnitSpec,
    files: string[],
  ): (CompilerView & { location: SourceLocation }) | undefined {
    const macros = ["__GNUC__", "__GNUG__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"];
    if (unit.language === "cuda")
      macros.push("__NVCC__", "__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__");
    const predefined = new Map(macros.map((name) => [name, "99"]));
    const view = this.#view(unit, new Map(files.map((file) => [file, []])), predefined);
    const [file] = view.texts.keys();
    if (file === undefined) return undefined;
    const { text, renames } = this.#sourceOf(file, unit);
    const lines = text.slice(0, renames[0]?.start).split("\n");
    return {
      ...view,
      location: { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 },
    };
  }

  #view(
    unit: TranslationUnitSpec,
    inclusions: Map<string, Inclusion[]>,
    predefined: Map<string, string>,
    keepsLines = true,
  ): CompilerView {
    const files = [...inclusions.keys()].filter((file) => isUserFile(file, unit));
    const texts = new Map<string, string>();
    for (const file of files) {
      const source = this.#sourceOf(file, unit);
      const { text, renames } = source;
      const conditionals = keepsLines
        ? source.conditionals
        : conditionalsOf(text, blankNonCode(text), false);
      const edits = [...renames, ...decideBranches(text, conditionals, inclusions.get(file) ?? [])];
      if (edits.length === 0) continue;
      const bytes = Buffer.from(text, "latin1");
      for (const edit of edits) bytes.write(edit.text, edit.start, "latin1");
      texts.set(file, bytes.toString("latin1"));
    }
    const identity = [...predefined].filter(([name]) => name.match(IDENTITY));
    return {
      texts,
      files,
      arguments: identity.map(([name, value]) => `-D$${name.slice(1)}=${value}`),
    };
  }

  #sourceOf(file: string, unit: TranslationUnitSpec): Source {
    let source = this.#headers.get(file);
    if (!source) {
      const text = attempt(() => readFileSync(file, "latin1")) ?? "";
      const code = blankNonCode(text);
      const renames = [...code.matchAll(IDENTITY)].map(({ index }) => ({
        start: index,
        text: "$",
      }));
      const needsExpansion =
        hasUnclosedQuote(code) ||
        imitatesLineMarker(text, code) ||
        (code.includes("_Pragma") && text.includes("pop_macro"));
      source = { text, renames, needsExpansion, conditionals: conditionalsOf(text, code, true) };
      if (file !== unit.file) this.#headers.set(file, source);
    }
    return source;
  }
}
