import { resolve } from "node:path";
import { builtins, sharedRealm } from "../builtins.js";
import { ownedFunction } from "../call/binding.js";
import type { Signature } from "../call/codec.js";
import { t } from "../codecs/index.js";
import { FfiError } from "../errors.js";
import type { NativeFunction } from "../values.js";
import { FfiObject } from "./object.js";

/** Throws if the module has no function of that name. */
export function functionOfModule(
  module: Module,
  name: string,
  signature: Signature,
  queryImports = false,
): NativeFunction {
  const handle = builtins.getModuleFunction(module, name, queryImports);
  if (handle) return ownedFunction(name, signature, handle, sharedRealm);
  throw new FfiError("AttributeError", `The ${module.kind} module has no function ${name}.`);
}

/** Opens shared libraries in order. The symbols of all but the last are offered to later ones. */
export function openLibraries(paths: readonly string[]): Module[] {
  return builtins.openLibraries(paths).map((handle) => sharedRealm.wrap(handle) as Module);
}

/** A TVM-FFI module: a shared library's exports, or an object with a table of functions. */
export class Module extends FfiObject {
  /** Opens a shared library, which then stays open. */
  static load(path: string): Module {
    return openLibraries([resolve(path)])[0] as Module;
  }

  get kind(): string {
    return builtins.query("ffi.ModuleGetKind", [this]) as string;
  }

  hasFunction(name: string, { queryImports = false } = {}): boolean {
    return builtins.query("ffi.ModuleImplementsFunction", [this, name, queryImports]) as boolean;
  }

  /** One of the module's functions, untyped. Throws if it has none of that name. */
  getFunction(name: string, { queryImports = false } = {}): NativeFunction {
    return functionOfModule(this, name, t.packed, queryImports);
  }
}
