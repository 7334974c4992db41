import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { bindCore, builtins, sharedRealm } from "../builtins.js";
import { type Binding, ownedFunction } from "../call/binding.js";
import type { Codec } from "../call/codec.js";
import { t } from "../codecs/index.js";
import { handle, permanentHandle } from "../codecs/objects.js";
import { FfiError } from "../errors.js";
import type { Handle } from "../handle.js";
import type { NativeFunction } from "../values.js";
import { FfiObject } from "./object.js";

const finders = new Map<Codec, Binding>();
let hasOpenedAny = false;

/** One of a module's functions. A `permanent` one is never released. */
export function findFunction(
  module: Module,
  name: string,
  permanent: boolean,
  queryImports = false,
): Handle | undefined {
  const result = permanent ? permanentHandle : handle;
  let finder = finders.get(result);
  if (!finder) {
    const describe = () => t.fn({ module: t.module, name: t.string, queryImports: t.bool }, result);
    finders.set(
      result,
      (finder = bindCore("ffi.ModuleGetFunction", "Module.getFunction", sharedRealm, describe)),
    );
  }
  return finder.call(module, name, queryImports) as Handle | undefined;
}

/** Opens shared libraries in order. The symbols of all but the last are offered to later ones. */
export function openLibraries(paths: readonly string[]): Module[] {
  const isFirst = !hasOpenedAny;
  return paths.map((path, index) => {
    if (!existsSync(path))
      throw new FfiError("LibraryError", `Cannot open ${path}: there is no such file.`);
    hasOpenedAny = true;
    const library = builtins.openLibrary(path, index < paths.length - 1, isFirst);
    return sharedRealm.wrap(library) as Module;
  });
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
    const found = findFunction(this, name, false, queryImports);
    if (!found)
      throw new FfiError("AttributeError", `The ${this.kind} module has no function ${name}.`);
    return ownedFunction({
      label: name,
      signature: t.packed,
      handle: found,
      realm: sharedRealm,
    }) as NativeFunction;
  }
}
