import type { Cursor } from "../../clang/index.js";
import { textOf } from "../syntax/source-text.js";

const BUILDER = /^tvm::ffi::reflection::(GlobalDef|(Overload)?ObjectDef|EnumDef)$/;

export const C_API_FUNCTIONS = [
  "TVMFFIFunctionSetGlobal",
  "TVMFFIFunctionSetGlobalFromMethodInfo",
  "TVMFFITypeGetOrAllocIndex",
  "TVMFFITypeRegisterField",
  "TVMFFITypeRegisterMethod",
];

/** One of the classes that a chain of registrations starts from. */
export function isBuilder(declaration: Cursor | undefined): boolean {
  return declaration?.spelling.endsWith("Def") === true && BUILDER.test(declaration.qualifiedName);
}

export function isRegisteringFunction(callee: Cursor): boolean {
  const { spelling } = callee;
  if (spelling === "SetGlobal") return callee.qualifiedName === "tvm::ffi::Function::SetGlobal";
  return C_API_FUNCTIONS.includes(spelling) || isBuilder(callee.parent);
}

/** By its text, because the compiler drops a statement that has an error. */
export function spellsARegistration(code: Cursor): boolean {
  return /GlobalDef|ObjectDef|EnumDef|SetGlobal/.test(textOf(code));
}
