import type { Cursor } from "../../clang/index.js";

const FUNCTIONS = new Set([
  "FunctionDecl",
  "FunctionTemplate",
  "CXXMethod",
  "CXXConstructor",
  "CXXDestructor",
  "CXXConversion",
]);
const RECORDS = new Set([
  "StructDecl",
  "ClassDecl",
  "UnionDecl",
  "ClassTemplate",
  "ClassTemplatePartialSpecialization",
]);
const NAMESPACES = new Set(["Namespace", "LinkageSpec", "UnexposedDecl"]);

export function isFunction({ kind }: Cursor): boolean {
  return FUNCTIONS.has(kind);
}

export function isRecord({ kind }: Cursor): boolean {
  return RECORDS.has(kind);
}

/** A namespace or an `extern "C"` block. */
export function isNamespace({ kind }: Cursor): boolean {
  return NAMESPACES.has(kind);
}

export function isAlias({ kind }: Cursor): boolean {
  return kind === "TypedefDecl" || kind === "TypeAliasDecl";
}

/** Declared in the standard library, another system header or one of TVM-FFI's own headers. */
export function isLibraryCode(declaration: Cursor): boolean {
  if (declaration.isInSystemHeader) return true;
  const folders = declaration.expansionPosition?.file.split(/[\\/]/).slice(-5, -1) ?? [];
  return `/${folders.join("/")}/`.includes("/include/tvm/ffi/");
}
