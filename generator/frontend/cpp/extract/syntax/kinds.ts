import type { Cursor } from "../../clang/index.js";
import { isForeign } from "./foreign-code.js";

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
const IN_TVM_FFI = /\/include\/tvm\/ffi\/([^/]+\/)?[^/]+$/;
const NAMESPACES = new Set(["Namespace", "LinkageSpec", "UnexposedDecl"]);

/** The library functions that construct their first template argument. */
export const MAKERS = new Set(["std::make_unique", "std::make_shared", "tvm::ffi::make_object"]);

export function isFunction({ kind }: Cursor): boolean {
  return FUNCTIONS.has(kind);
}

export function isRecord({ kind }: Cursor): boolean {
  return RECORDS.has(kind);
}

export function isClassTemplate({ kind }: Cursor): boolean {
  return kind.startsWith("ClassTemplate");
}

/** A member of a class template, or a declaration within a function template; not an instance. */
export function isInTemplate({ parent }: Cursor): boolean {
  if (!parent || isNamespace(parent) || parent.kind === "TranslationUnit") return false;
  return isClassTemplate(parent) || parent.kind === "FunctionTemplate" || isInTemplate(parent);
}

/** A template's own text, as opposed to an instance of it. */
export function isPattern(declaration: Cursor): boolean {
  return declaration.kind === "FunctionTemplate" || isInTemplate(declaration);
}

/** A namespace or an `extern "C"` block. */
export function isNamespace({ kind }: Cursor): boolean {
  return NAMESPACES.has(kind);
}

export function isAlias({ kind }: Cursor): boolean {
  return kind === "TypedefDecl" || kind === "TypeAliasDecl";
}

/** libclang has no kind for one. */
export function isVariableTemplateInstance(declaration: Cursor): boolean {
  const { kind } = declaration;
  return kind === "UnexposedDecl" && declaration.hasGlobalStorage && !isLibraryCode(declaration);
}

/** Declared by the standard library or by TVM-FFI's own headers, neither of which we look into. */
export function isLibraryCode(declaration: Cursor): boolean {
  if (IN_TVM_FFI.test(declaration.expansionPosition?.file ?? "")) return true;
  // TVM-FFI's macros write this method into the project's classes.
  if (declaration.spelling === "_GetOrAllocRuntimeTypeIndex") return true;
  if (!declaration.isInSystemHeader) return false;
  const name = declaration.qualifiedName;
  // The names that TVM-FFI's macros give to exports and init blocks are reserved ones too.
  return name.startsWith("std::") || (name.startsWith("__") && isForeign(declaration));
}

/** For attributes that libclang has no kind for, so that their tokens have to name them. */
export function hasAttribute(declaration: Cursor, name: string): boolean {
  if (!declaration.hasAttributes) return false;
  return declaration.children
    .filter(({ kind }) => kind === "UnexposedAttr")
    .flatMap((attribute) => {
      const first = attribute.spelledToken;
      return first === "gnu" ? attribute.tokens().map(({ text }) => text) : [first];
    })
    .some((word) => word === name || word === `__${name}__`);
}

/** False for a lambda or a local class, whose `return`s are not those of the function around it. */
export function isOwnCode({ kind }: Cursor): boolean {
  return kind !== "LambdaExpr" && !RECORDS.has(kind);
}

export function isNullLiteral({ type }: Cursor): boolean {
  return ["std::nullopt_t", "std::nullptr_t"].includes(type.bare.spelling);
}

export const DEVICE_ATTRIBUTES: Set<string> = new Set(["attribute(device)", "attribute(global)"]);

/** Whether only the GPU runs a function, so that it can neither register nor be registered. */
export function isDeviceOnly({ children }: Cursor): boolean {
  const kinds = children.map(({ kind }) => kind);
  return kinds.some((kind) => DEVICE_ATTRIBUTES.has(kind)) && !kinds.includes("attribute(host)");
}
