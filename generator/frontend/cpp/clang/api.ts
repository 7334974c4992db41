import koffi from "koffi";

/** A C struct that is only ever handed back to libclang. */
type Opaque<Name extends string> = { readonly opaque: Name };
export type Pointer = bigint;
export type RawCursor = Opaque<"cursor"> & { kind: number };
export type RawType = Opaque<"type"> & { kind: number };
export type RawLocation = Opaque<"location">;
export type RawRange = Opaque<"range">;
export type RawString = Opaque<"string">;
export type RawToken = Opaque<"token">;

const word = "uintptr_t";
koffi.struct("CXString", { data: word, flags: "uint" });
koffi.struct("CXCursor", { kind: "int", xdata: "int", a: word, b: word, c: word });
koffi.struct("CXType", { kind: "int", a: word, b: word });
koffi.struct("CXSourceLocation", { a: word, b: word, data: "uint" });
koffi.struct("CXSourceRange", { a: word, b: word, begin: "uint", end: "uint" });
koffi.struct("CXToken", { a: "uint", b: "uint", c: "uint", d: "uint", data: word });
koffi.struct("CXUnsavedFile", { file: "str", contents: "void *", length: "ulong" });
// The parent and the client's data follow, but decoding them would double the cost of a visit.
const cursorVisitor = koffi.proto("int CXCursorVisitor(CXCursor)");
koffi.proto("void CXInclusionVisitor(void *, void *, uint, void *)");

/** What each C type of the table below is in JavaScript. */
interface Values {
  void: undefined;
  int: number;
  uint: number;
  double: number;
  int64: number | bigint;
  uint64: number | bigint;
  str: string;
  "void *": Pointer | null;
  "str *": string[];
  "uint *": Uint32Array;
  "uint64 *": BigUint64Array;
  "CXUnsavedFile *": { file: string; contents: Uint8Array; length: number }[];
  "CXInclusionVisitor *": (file: Pointer) => void;
  CXString: RawString;
  CXCursor: RawCursor;
  CXType: RawType;
  CXSourceLocation: RawLocation;
  CXSourceRange: RawRange;
  CXToken: RawToken;
}

/** Each function without its `clang_` prefix: the result, then the parameters. All are in 18. */
// prettier-ignore
const FUNCTIONS = {
  getCString: ["str", "CXString"],
  disposeString: ["void", "CXString"],
  createIndex: ["void *", "int", "int"],
  parseTranslationUnit2: ["int", "void *", "str", "str *", "int", "CXUnsavedFile *", "uint", "uint", "uint64 *"],
  saveTranslationUnit: ["int", "void *", "str", "uint"],
  disposeTranslationUnit: ["void", "void *"],
  getTranslationUnitCursor: ["CXCursor", "void *"],
  getInclusions: ["void", "void *", "CXInclusionVisitor *", "void *"],
  getFile: ["void *", "void *", "str"],
  getFileName: ["CXString", "void *"],
  getFileContents: ["void *", "void *", "void *", "uint64 *"],

  getLocationForOffset: ["CXSourceLocation", "void *", "void *", "uint"],
  getExpansionLocation: ["void", "CXSourceLocation", "uint64 *", "uint *", "uint *", "uint *"],
  getFileLocation: ["void", "CXSourceLocation", "uint64 *", "uint *", "uint *", "uint *"],
  Location_isInSystemHeader: ["int", "CXSourceLocation"],
  getRange: ["CXSourceRange", "CXSourceLocation", "CXSourceLocation"],
  getRangeStart: ["CXSourceLocation", "CXSourceRange"],
  getRangeEnd: ["CXSourceLocation", "CXSourceRange"],
  tokenize: ["void", "void *", "CXSourceRange", "uint64 *", "uint *"],
  disposeTokens: ["void", "void *", "void *", "uint"],
  getTokenKind: ["int", "CXToken"],
  getTokenSpelling: ["CXString", "void *", "CXToken"],
  getTokenExtent: ["CXSourceRange", "void *", "CXToken"],

  getNumDiagnostics: ["uint", "void *"],
  getDiagnostic: ["void *", "void *", "uint"],
  disposeDiagnostic: ["void", "void *"],
  getChildDiagnostics: ["void *", "void *"],
  getNumDiagnosticsInSet: ["uint", "void *"],
  getDiagnosticInSet: ["void *", "void *", "uint"],
  getDiagnosticSeverity: ["int", "void *"],
  getDiagnosticSpelling: ["CXString", "void *"],
  getDiagnosticLocation: ["CXSourceLocation", "void *"],
  getDiagnosticCategoryText: ["CXString", "void *"],

  visitChildren: ["uint", "CXCursor", "void *", "void *"],
  getCursor: ["CXCursor", "void *", "CXSourceLocation"],
  equalCursors: ["uint", "CXCursor", "CXCursor"],
  hashCursor: ["uint", "CXCursor"],
  isInvalid: ["uint", "int"],
  isExpression: ["uint", "int"],
  isDeclaration: ["uint", "int"],
  isInvalidDeclaration: ["uint", "CXCursor"],
  isCursorDefinition: ["uint", "CXCursor"],
  getCursorKindSpelling: ["CXString", "int"],
  getCursorSpelling: ["CXString", "CXCursor"],
  getCursorPrettyPrinted: ["CXString", "CXCursor", "void *"],
  getCursorPlatformAvailability: ["int", "CXCursor", "uint *", "uint64 *", "void *", "void *", "void *", "int"],
  Cursor_isFunctionInlined: ["uint", "CXCursor"],
  getCursorUSR: ["CXString", "CXCursor"],
  getCursorType: ["CXType", "CXCursor"],
  getCursorResultType: ["CXType", "CXCursor"],
  getCursorLocation: ["CXSourceLocation", "CXCursor"],
  getCursorExtent: ["CXSourceRange", "CXCursor"],
  getCursorLinkage: ["int", "CXCursor"],
  getCursorVisibility: ["int", "CXCursor"],
  getCursorReferenced: ["CXCursor", "CXCursor"],
  getCursorDefinition: ["CXCursor", "CXCursor"],
  getCanonicalCursor: ["CXCursor", "CXCursor"],
  getCursorSemanticParent: ["CXCursor", "CXCursor"],
  getSpecializedCursorTemplate: ["CXCursor", "CXCursor"],
  getNumOverloadedDecls: ["uint", "CXCursor"],
  getOverloadedDecl: ["CXCursor", "CXCursor", "uint"],
  getTypedefDeclUnderlyingType: ["CXType", "CXCursor"],
  getEnumDeclIntegerType: ["CXType", "CXCursor"],
  getEnumConstantDeclValue: ["int64", "CXCursor"],
  getEnumConstantDeclUnsignedValue: ["uint64", "CXCursor"],
  getCursorBinaryOperatorKind: ["int", "CXCursor"],
  getBinaryOperatorKindSpelling: ["CXString", "int"],
  getCursorUnaryOperatorKind: ["int", "CXCursor"],
  getUnaryOperatorKindSpelling: ["CXString", "int"],
  Cursor_getNumArguments: ["int", "CXCursor"],
  Cursor_getArgument: ["CXCursor", "CXCursor", "uint"],
  Cursor_getNumTemplateArguments: ["int", "CXCursor"],
  Cursor_getTemplateArgumentKind: ["int", "CXCursor", "uint"],
  Cursor_getTemplateArgumentType: ["CXType", "CXCursor", "uint"],
  Cursor_getTemplateArgumentValue: ["int64", "CXCursor", "uint"],
  Cursor_getVarDeclInitializer: ["CXCursor", "CXCursor"],
  Cursor_hasVarDeclGlobalStorage: ["int", "CXCursor"],
  Cursor_getRawCommentText: ["CXString", "CXCursor"],
  Cursor_isInlineNamespace: ["uint", "CXCursor"],
  Cursor_isAnonymous: ["uint", "CXCursor"],
  Cursor_isDynamicCall: ["int", "CXCursor"],
  Cursor_hasAttrs: ["uint", "CXCursor"],
  EnumDecl_isScoped: ["uint", "CXCursor"],
  CXXMethod_isStatic: ["uint", "CXCursor"],
  CXXMethod_isVirtual: ["uint", "CXCursor"],
  CXXRecord_isAbstract: ["uint", "CXCursor"],
  getCursorAvailability: ["int", "CXCursor"],
  getCXXAccessSpecifier: ["int", "CXCursor"],
  CXXConstructor_isDefaultConstructor: ["uint", "CXCursor"],
  Cursor_Evaluate: ["void *", "CXCursor"],
  EvalResult_getKind: ["int", "void *"],
  EvalResult_isUnsignedInt: ["uint", "void *"],
  EvalResult_getAsLongLong: ["int64", "void *"],
  EvalResult_getAsUnsigned: ["uint64", "void *"],
  EvalResult_getAsDouble: ["double", "void *"],
  EvalResult_getAsStr: ["str", "void *"],
  EvalResult_dispose: ["void", "void *"],

  getTypeKindSpelling: ["CXString", "int"],
  getTypeSpelling: ["CXString", "CXType"],
  getCanonicalType: ["CXType", "CXType"],
  getUnqualifiedType: ["CXType", "CXType"],
  getNonReferenceType: ["CXType", "CXType"],
  getPointeeType: ["CXType", "CXType"],
  getResultType: ["CXType", "CXType"],
  getArrayElementType: ["CXType", "CXType"],
  getTypeDeclaration: ["CXCursor", "CXType"],
  getNumArgTypes: ["int", "CXType"],
  getArgType: ["CXType", "CXType", "uint"],
  equalTypes: ["uint", "CXType", "CXType"],
  isConstQualifiedType: ["uint", "CXType"],
  Type_getNamedType: ["CXType", "CXType"],
  Type_getClassType: ["CXType", "CXType"],
  Type_getSizeOf: ["int64", "CXType"],
  Type_getNumTemplateArguments: ["int", "CXType"],
  Type_getTemplateArgumentAsType: ["CXType", "CXType", "uint"],
} as const satisfies Record<string, readonly [keyof Values, ...(keyof Values)[]]>;

type Bound<Row> = Row extends readonly [infer Result extends keyof Values, ...infer Parameters]
  ? (...values: { [I in keyof Parameters]: Values[Parameters[I] & keyof Values] }) => Values[Result]
  : never;

export type Functions = { [Name in keyof typeof FUNCTIONS]: Bound<(typeof FUNCTIONS)[Name]> };

export interface CursorKind {
  name: string;
  isInvalid: boolean;
  isExpression: boolean;
  isDeclaration: boolean;
}

const VISIT_SIBLINGS = 1;
const VISIT_DESCENDANTS = 2;

/** libclang's C API, with its strings, visitors and enumerations made usable. */
export class Api {
  readonly c: Functions;
  readonly #cursorKinds = new Map<number, CursorKind>();
  readonly #typeKinds = new Map<number, string>();
  readonly #visitor: Pointer;
  #visited: RawCursor[] = [];
  #nextVisit = VISIT_SIBLINGS;

  constructor(libraryPath: string) {
    const library = koffi.load(libraryPath);
    this.c = Object.fromEntries(
      Object.entries(FUNCTIONS).map(([name, [result, ...parameters]]) => [
        name,
        library.func(`clang_${name}`, result, parameters),
      ]),
    ) as unknown as Functions;
    // The visitor only collects, so no exception or second visit ever crosses libclang's frames.
    this.#visitor = koffi.register((cursor: RawCursor) => {
      this.#visited.push(cursor);
      return this.#nextVisit;
    }, koffi.pointer(cursorVisitor));
  }

  /** Takes a string and frees it. */
  text(raw: RawString): string {
    const text = this.c.getCString(raw) ?? "";
    this.c.disposeString(raw);
    return text;
  }

  visit(parent: RawCursor, recurse: boolean): RawCursor[] {
    this.#visited = [];
    this.#nextVisit = recurse ? VISIT_DESCENDANTS : VISIT_SIBLINGS;
    this.c.visitChildren(parent, this.#visitor, null);
    return this.#visited;
  }

  /** Kinds go by name, because their numbers have moved between releases. */
  cursorKind(number: number): CursorKind {
    let kind = this.#cursorKinds.get(number);
    if (!kind) {
      kind = {
        name: this.text(this.c.getCursorKindSpelling(number)),
        isInvalid: this.c.isInvalid(number) !== 0,
        isExpression: this.c.isExpression(number) !== 0,
        isDeclaration: this.c.isDeclaration(number) !== 0,
      };
      this.#cursorKinds.set(number, kind);
    }
    return kind;
  }

  typeKind(number: number): string {
    let name = this.#typeKinds.get(number);
    if (name === undefined) {
      name = this.text(this.c.getTypeKindSpelling(number));
      this.#typeKinds.set(number, name);
    }
    return name;
  }
}

export function readBytes(address: Pointer, length: number): Uint8Array {
  return length === 0 ? new Uint8Array() : koffi.decode(address, "uint8", length);
}

export function readStructs<T>(address: Pointer, type: string, count: number): T[] {
  return count === 0 ? [] : koffi.decode(address, type, count);
}
