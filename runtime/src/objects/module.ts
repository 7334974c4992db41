import { resolve } from "node:path";
import { ownedFunction } from "../call/binding.js";
import type { Signature } from "../call/codec.js";
import { packed } from "../call/codecs/any.js";
import { FfiError } from "../core/errors.js";
import { Tag } from "../core/frame.js";
import { handleOf } from "../core/handle-owner.js";
import { builtins } from "./builtins.js";
import { runtimeClasses, sharedRegistry } from "./class-registry.js";
import { FfiObject } from "./object.js";
import type { NativeFunction } from "./values.js";

/** Throws if the module has no function of that name. `kind` is the kind that an SDK expects. */
export function functionOfModule(
  module: Module,
  name: string,
  signature: Signature,
  { queryImports = false, kind }: { queryImports?: boolean; kind?: string },
): NativeFunction {
  const handle = builtins.getModuleFunction(module, name, queryImports);
  const label = kind ? `${kind}.${name}` : name;
  // A shared library's functions share no state through their module.
  const owner = module.kind === "library" ? undefined : handleOf(module);
  if (handle)
    return ownedFunction(label, signature, handle, sharedRegistry, owner) as NativeFunction;
  const expectation = kind ? `, as a ${kind} would` : "";
  const message = `The ${module.kind} module has no function ${name}${expectation}.`;
  throw new FfiError("AttributeError", message);
}

/** Opens shared libraries in order. The symbols of all but the last are offered to later ones. */
export function openLibraries(paths: readonly string[]): Module[] {
  return builtins.openLibraries(paths).map((handle) => sharedRegistry.wrap(handle) as Module);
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

  override toString(): string {
    return handleOf(this).isReleased ? super.toString() : `Module(kind=${this.kind})`;
  }

  hasFunction(name: string, { queryImports = false } = {}): boolean {
    return builtins.query("ffi.ModuleImplementsFunction", [this, name, queryImports]) as boolean;
  }

  /** One of the module's functions, untyped. Throws if it has none of that name. */
  getFunction(name: string, { queryImports = false } = {}): NativeFunction {
    return functionOfModule(this, name, packed, { queryImports });
  }
}

runtimeClasses.set(Tag.Module, (handle) => Reflect.construct(Module, [handle]) as Module);
