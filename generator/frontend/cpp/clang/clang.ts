import { Api, type Pointer } from "./api.js";
import { TranslationUnit } from "./translation-unit.js";

export interface ParseOptions {
  /** Contents to read in place of files on disk, by path. */
  unsaved?: Record<string, string | Uint8Array>;
  /** A file written by `TranslationUnit.save`. */
  precompiledHeader?: string;
  /** The files that it was made from, which libclang does not list. */
  precompiledFiles?: string[];
  /** Skips instantiating function templates, which is most of a parse. On by default. */
  incomplete?: boolean;
  /** Set when the unit is going to be saved as a precompiled header. */
  forSerialization?: boolean;
}

const FLAGS = {
  incomplete: 0x2,
  forSerialization: 0x10,
};
const FAILURES = [
  "",
  "it failed",
  "it crashed",
  "its arguments are invalid",
  "an AST is unreadable",
];

/** libclang gave no translation unit at all. Errors in the source are diagnostics instead. */
export class ParseFailure extends Error {
  override readonly name = "ParseFailure";
}

export class Clang {
  readonly api: Api;
  readonly #index: Pointer | null;

  constructor(libraryPath: string) {
    this.api = new Api(libraryPath);
    // A unit's cursor also lists its precompiled header, so the tree is that of a plain parse.
    this.#index = this.api.c.createIndex(0, 0);
  }

  parse(file: string, compilerArguments: string[], options: ParseOptions = {}): TranslationUnit {
    const settings = { ...options, incomplete: options.incomplete ?? true };
    const flags = (Object.keys(FLAGS) as (keyof typeof FLAGS)[])
      .filter((flag) => settings[flag])
      .reduce((sum, flag) => sum | FLAGS[flag], 0);
    const header = options.precompiledHeader;
    const all = header ? [...compilerArguments, "-include-pch", header] : compilerArguments;
    const unsaved = Object.entries(options.unsaved ?? {}).map(([file, text]) => {
      const contents = Buffer.from(text);
      return { file, contents, length: contents.length };
    });
    const out = new BigUint64Array(1);
    const status = this.api.c.parseTranslationUnit2(
      this.#index,
      file,
      all,
      all.length,
      unsaved,
      unsaved.length,
      flags,
      out,
    );
    if (status !== 0 || !out[0]) {
      throw new ParseFailure(`libclang could not read ${file}: ${FAILURES[status] || FAILURES[1]}`);
    }
    return new TranslationUnit(this, out[0], file, compilerArguments, settings);
  }
}

const opened = new Map<string, Clang>();

/** A library is opened once and stays open for the life of the process. */
export function openClang(libraryPath: string): Clang {
  let clang = opened.get(libraryPath);
  if (!clang) opened.set(libraryPath, (clang = new Clang(libraryPath)));
  return clang;
}
