import { physicalPath } from "../../../support/real-path.js";
import { readBytes, readStructs } from "./api.js";
import type { Api, Pointer, RawLocation, RawRange, RawToken } from "./api.js";
import type { Clang, ParseOptions } from "./clang.js";
import { Cursor } from "./cursor.js";
import type { ByteRange, Position } from "./position.js";

export interface ClangDiagnostic {
  severity: (typeof SEVERITIES)[number];
  message: string;
  /** Such as `Semantic Issue`, `Parse Issue` or `Lexical or Preprocessor Issue`. */
  category: string;
  /** Where the text stands; inside a macro's body, where the macro is used. */
  position?: Position;
  notes: ClangDiagnostic[];
}

export interface Token extends ByteRange {
  kind: (typeof TOKEN_KINDS)[number];
  text: string;
}

const SEVERITIES = ["ignored", "note", "warning", "error", "fatal"] as const;
const TOKEN_KINDS = ["punctuation", "keyword", "identifier", "literal", "comment"] as const;

const address = new BigUint64Array(1);
const [line, column, offset] = [new Uint32Array(1), new Uint32Array(1), new Uint32Array(1)];

/** One parsed file. Its cursors and types are valid until `dispose`. */
export class TranslationUnit {
  readonly api: Api;
  #handle: Pointer | undefined;
  readonly #fileNames = new Map<Pointer, string>();

  constructor(
    readonly clang: Clang,
    handle: Pointer,
    readonly file: string,
    readonly compilerArguments: string[],
    readonly options: ParseOptions,
  ) {
    this.api = clang.api;
    this.#handle = handle;
  }

  get handle(): Pointer {
    if (this.#handle === undefined) throw new Error(`The unit of ${this.file} is disposed`);
    return this.#handle;
  }

  /** Its children are the top-level declarations, a precompiled header's too. */
  get cursor(): Cursor {
    return new Cursor(this, this.api.c.getTranslationUnitCursor(this.handle));
  }

  /** Every file that was read, in order, starting with the main file. */
  includes(): string[] {
    const files: Pointer[] = [];
    this.api.c.getInclusions(this.handle, (file) => files.push(file), null);
    const names = files.map((file) => this.fileName(file));
    return [...new Set(names.toSpliced(1, 0, ...(this.options.precompiledFiles ?? [])))];
  }

  /** The bytes that the compiler saw. */
  contents(file: string): Uint8Array | undefined {
    const { c } = this.api;
    const handle = c.getFile(this.handle, file);
    const start = handle && c.getFileContents(this.handle, handle, address);
    return start ? readBytes(start, Number(address[0])) : undefined;
  }

  diagnostics(): ClangDiagnostic[] {
    const { c } = this.api;
    return Array.from({ length: c.getNumDiagnostics(this.handle) }, (_, index) =>
      this.#diagnostic(c.getDiagnostic(this.handle, index)),
    );
  }

  errors(): ClangDiagnostic[] {
    return this.diagnostics().filter(
      ({ severity }) => severity === "error" || severity === "fatal",
    );
  }

  /** Writes a precompiled header, and says whether that worked. */
  save(path: string): boolean {
    return this.api.c.saveTranslationUnit(this.handle, path, 0) === 0;
  }

  /** The innermost cursor at a byte of a file. */
  cursorAt(file: string, byte: number): Cursor | undefined {
    const location = this.#locate(file, byte);
    return location && Cursor.from(this, this.api.c.getCursor(this.handle, location));
  }

  /** The tokens as they are written, comments included and macros not expanded. */
  tokens({ file, start, end }: ByteRange): Token[] {
    const { c } = this.api;
    const [from, to] = [this.#locate(file, start), this.#locate(file, end)];
    if (!from || !to) return [];
    return this.tokensOf(c.getRange(from, to)).filter((token) => token.start < end);
  }

  tokensOf(extent: RawRange): Token[] {
    const { c } = this.api;
    const [list, count] = [new BigUint64Array(1), new Uint32Array(1)];
    c.tokenize(this.handle, extent, list, count);
    if (!list[0]) return [];
    const tokens = readStructs<RawToken>(list[0], "CXToken", count[0] ?? 0).flatMap((token) => {
      const range = this.range(c.getTokenExtent(this.handle, token));
      if (!range) return [];
      const kind = TOKEN_KINDS[c.getTokenKind(token)] ?? "punctuation";
      return { ...range, kind, text: this.api.text(c.getTokenSpelling(this.handle, token)) };
    });
    c.disposeTokens(this.handle, list[0], count[0] ?? 0);
    return tokens;
  }

  /** A macro's argument is placed where it is written, or with `expansion` at the macro's name. */
  position(location: RawLocation, expansion = false): Position | undefined {
    const { getExpansionLocation, getFileLocation } = this.api.c;
    (expansion ? getExpansionLocation : getFileLocation)(location, address, line, column, offset);
    if (!address[0]) return undefined;
    const file = this.fileName(address[0]);
    return { file, line: line[0] ?? 0, column: column[0] ?? 0, offset: offset[0] ?? 0 };
  }

  range(range: RawRange): ByteRange | undefined {
    const start = this.position(this.api.c.getRangeStart(range));
    const end = this.position(this.api.c.getRangeEnd(range));
    if (!start || start.file !== end?.file) return undefined;
    return { file: start.file, start: start.offset, end: end.offset };
  }

  fileName(file: Pointer): string {
    let name = this.#fileNames.get(file);
    if (name === undefined) {
      name = physicalPath(this.api.text(this.api.c.getFileName(file)));
      this.#fileNames.set(file, name);
    }
    return name;
  }

  dispose(): void {
    if (this.#handle !== undefined) this.api.c.disposeTranslationUnit(this.#handle);
    this.#handle = undefined;
  }

  #locate(file: string, byte: number): RawLocation | undefined {
    const handle = this.api.c.getFile(this.handle, file);
    return handle ? this.api.c.getLocationForOffset(this.handle, handle, byte) : undefined;
  }

  #diagnostic(handle: Pointer | null): ClangDiagnostic {
    const { c } = this.api;
    const children = c.getChildDiagnostics(handle);
    const diagnostic = {
      severity: SEVERITIES[c.getDiagnosticSeverity(handle)] ?? "error",
      message: this.api.text(c.getDiagnosticSpelling(handle)),
      category: this.api.text(c.getDiagnosticCategoryText(handle)),
      position: this.position(c.getDiagnosticLocation(handle)),
      notes: Array.from({ length: c.getNumDiagnosticsInSet(children) }, (_, index) =>
        this.#diagnostic(c.getDiagnosticInSet(children, index)),
      ),
    };
    c.disposeDiagnostic(handle);
    return diagnostic;
  }
}
