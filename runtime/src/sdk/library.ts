import { realpathSync } from "node:fs";
import { Binding, functionOf } from "../call/binding.js";
import type { Signature } from "../call/codec.js";
import { offerTvmFfi } from "../core/addon.js";
import { FfiError } from "../core/errors.js";
import type { Handle } from "../core/handle.js";
import { TVM_FFI_LIBRARY } from "../core/locate.js";
import { builtins } from "../objects/builtins.js";
import type { SdkClasses } from "../objects/class-registry.js";
import { ClassDefinition, type Origin } from "../objects/classes.js";
import type { ClassDescription } from "../objects/description.js";
import { type Module, openLibraries } from "../objects/module.js";
import type { BoundFunction } from "../objects/values.js";
import { findMisfit } from "./schema.js";

/** Where an SDK's descriptors come from. The SDK's declarations supply the type arguments. */
export interface Library {
  /** A function from `GlobalDef`. */
  global<F = BoundFunction>(name: string, signature: () => Signature): F;
  /** A function that the library exports as `__tvm_ffi_<name>`. */
  symbol<F = BoundFunction>(name: string, signature: () => Signature): F;
  class<C = object>(typeKey: string, description?: ClassDescription): C;
  /** As `class`, put off until the class is asked for or native code gives one of its objects. */
  lazyClass(typeKey: string, describe: () => ClassDescription): () => object;
}

const REMEDY = "Generate the SDK again from the library's sources, or build the library again.";
const MOST_FAULTS_SHOWN = 10;

/** What each error of an SDK that does not fit is about, so that `load` can list them. */
const misfits = new WeakMap<object, string>();

function isSameFile(a: string, b: string): boolean {
  try {
    return realpathSync(a) === realpathSync(b);
  } catch {
    return a === b;
  }
}

export class SdkLibrary implements Library, Origin {
  #files: readonly string[];
  #modules: Module[] | undefined;
  /** Once a function is bound, the library cannot be exchanged for another. */
  #isBound = false;
  readonly #checks: (() => void)[] = [];

  constructor(
    files: readonly string[],
    readonly registry: SdkClasses,
  ) {
    this.#files = files;
  }

  global<F>(name: string, signature: () => Signature): F {
    return this.#function(name, signature, "global") as F;
  }

  symbol<F>(name: string, signature: () => Signature): F {
    return this.#function(name, signature, "symbol") as F;
  }

  class<C>(typeKey: string, description: ClassDescription = {}): C {
    if (description.fields ?? description.methods ?? description.constructors) {
      this.#checks.push(() =>
        this.#find(typeKey, () => builtins.describeType(typeKey) ?? undefined),
      );
    }
    return new ClassDefinition(typeKey, description, this).exported as C;
  }

  lazyClass(typeKey: string, describe: () => ClassDescription): () => object {
    let Class: object | undefined;
    const get = (): object => (Class ??= this.class<object>(typeKey, describe()));
    this.registry.define(typeKey, (handle) => get() && this.registry.wrap(handle));
    return get;
  }

  require<T>(what: string, find: () => T | undefined): T {
    const found = this.#find(what, find);
    this.#isBound = true;
    return found;
  }

  /** Opens the library now, from `path` if one is given, and checks all that the SDK declares. */
  load(path?: string): void {
    const current = this.#files.at(-1);
    const earlier = [this.#files, this.#modules] as const;
    if (path !== undefined && (current === undefined || !isSameFile(path, current))) {
      if (this.#isBound && current !== undefined) {
        throw new FfiError(
          "LibraryError",
          `Cannot load ${path}: this SDK already calls ${current}. Call load() before any other function.`,
        );
      }
      this.#files = [...this.#files.slice(0, -1), path];
      this.#modules = undefined;
    }
    try {
      this.#open();
    } catch (error) {
      [this.#files, this.#modules] = earlier;
      throw error;
    }
    const faults = this.#checks.flatMap((check) => {
      try {
        check();
        return [];
      } catch (error) {
        const mismatch = misfits.get(error as object);
        if (mismatch) return [mismatch];
        throw error;
      }
    });
    const { length: more } = faults.splice(MOST_FAULTS_SHOWN);
    if (more) faults.push(`and ${more} more`);
    if (faults.length > 0) throw this.#misfit(faults.join("; "));
  }

  #open(): Module[] {
    if (this.#modules) return this.#modules;
    // The SDK of TVM-FFI itself is served by whichever copy the process uses.
    const ownRuntime = this.#files.find((file) => file.endsWith(`/${TVM_FFI_LIBRARY}`));
    if (ownRuntime) offerTvmFfi(ownRuntime);
    return (this.#modules = openLibraries(
      this.#files.filter((file) => file !== ownRuntime),
    ).reverse());
  }

  #misfit(mismatch: string): FfiError {
    const file = this.#files.at(-1);
    const message = file
      ? `This SDK does not fit ${file}: ${mismatch}. ${REMEDY}`
      : `This SDK was generated without --lib, and ${mismatch}. Call load(path) with the library first.`;
    const error = new FfiError("LibraryError", message);
    misfits.set(error, mismatch);
    return error;
  }

  #find<T>(what: string, find: () => T | undefined): T {
    this.#open();
    const found = find();
    if (found === undefined) throw this.#misfit(`${what} is missing`);
    return found;
  }

  #locate(
    name: string,
    linkage: "global" | "symbol",
  ): { handle: Handle; metadata: unknown } | undefined {
    if (linkage === "global") {
      const handle = builtins.getGlobal(name);
      return handle && { handle, metadata: builtins.query("ffi.GetGlobalFuncMetadata", [name]) };
    }
    for (const module of this.#open()) {
      const handle = builtins.getExport(module, name);
      if (handle)
        return {
          handle,
          metadata: builtins.query("ffi.ModuleGetFunctionMetadata", [module, name, false]),
        };
    }
    return undefined;
  }

  #function(name: string, describe: () => Signature, linkage: "global" | "symbol"): unknown {
    const resolve = (signature: Signature): Handle => {
      const { handle, metadata } = this.#find(name, () => this.#locate(name, linkage));
      const misfit = typeof metadata === "string" ? findMisfit(signature, metadata) : undefined;
      if (misfit) throw this.#misfit(`${name} has changed (${misfit})`);
      return handle;
    };
    this.#checks.push(() => resolve(describe()));
    return functionOf(
      new Binding(name, this.registry, describe, (signature) =>
        this.require(name, () => resolve(signature)),
      ),
    );
  }
}
