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

export function isClassTemplate({ kind }: Cursor): boolean {
  return kind.startsWith("ClassTemplate");
}

/** A namespace or an `extern "C"` block. */
export function isNamespace({ kind }: Cursor): boolean {
  return NAMESPACES.has(kind);
}

export function isAlias({ kind }: Cursor): boolean {
  return kind === "TypedefDecl" || kind === "TypeAliasDecl";
}

export function returnsAtMostAStatus({ resultType }: Cursor): boolean {
  return ["Void", "Bool", "Int"].includes(resultType.kind);
}

/** Declared by the standard library or by TVM-FFI's own headers, neither of which we look into. */
export function isLibraryCode(declaration: Cursor): boolean {
  // A project's own headers may come by -isystem too.
  if (declaration.isInSystemHeader && /^(std::|__)/.test(declaration.qualifiedName)) return true;
  const folders = declaration.expansionPosition?.file.split(/[\\/]/).slice(-5, -1) ?? [];
  return `/${folders.join("/")}/`.includes("/include/tvm/ffi/");
}
