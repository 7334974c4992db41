// TVM-FFI's process-wide table of functions, reached by name.
import { ownedFunction } from "../call/binding.js";
import { packed } from "../call/codecs/any.js";
import { FfiError } from "../core/errors.js";
import { builtins } from "./builtins.js";
import { sharedRegistry } from "./class-registry.js";
import type { Callback, NativeFunction } from "./values.js";

/** A registered function, untyped. Throws if there is none of that name. */
export function getGlobalFunction(name: string): NativeFunction {
  const handle = builtins.getOwnedGlobal(name);
  if (!handle) throw new FfiError("ValueError", `No global function ${name} is registered.`);
  return ownedFunction(name, packed, handle, sharedRegistry) as NativeFunction;
}

/** Lets native code find a JavaScript function by name. A taken name needs `override`. */
export function registerGlobalFunction(
  name: string,
  fn: Callback,
  { override = false } = {},
): void {
  builtins.setGlobal(name, fn, override);
}

export function removeGlobalFunction(name: string): void {
  builtins.query("ffi.FunctionRemoveGlobal", [name]);
}

export function listGlobalFunctions(): string[] {
  return builtins.globalNames().sort();
}
