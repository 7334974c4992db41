import { Binding, functionOf } from "../call/binding.js";
import type { Codec, Signature } from "../call/codec.js";
import { any } from "../call/codecs/any.js";
import { none } from "../call/codecs/scalars.js";
import { FfiError } from "../core/errors.js";
import type { Handle } from "../core/handle.js";
import { builtins } from "../objects/builtins.js";
import type { SdkClasses } from "../objects/class-registry.js";
import { ClassDefinition, type Origin } from "../objects/classes.js";
import type { ClassDescription } from "../objects/description.js";
import type { Module } from "../objects/module.js";
import type { BoundFunction } from "../objects/values.js";
import { sdkBuiltins, subjectsOf } from "./builtins.js";
import { findMismatch } from "./compare-schema.js";
import type { LibraryFiles } from "./library-files.js";
import { type Executable, EXECUTABLE_KIND, loadModel, type ModelOptions } from "./model.js";

/** What an SDK knows of how a function or class is registered. */
export interface Registration {
  /** Checksums of its interface, separated by spaces. The library must have each, or have none. */
  readonly checksum?: string;
  /** It exists only after one of these functions has been called. */
  readonly registeredBy?: readonly string[];
}

export interface FunctionOptions extends Registration {
  /** It is a compiled kernel, which assumes that its tensors start at multiples of this. */
  readonly alignment?: number;
}

type RegisteredClass = ClassDescription & Registration;

/** Where an SDK's descriptors come from. The SDK's declarations supply the type arguments. */
export interface Library {
  /** A function from `GlobalDef`. */
  global<F = BoundFunction>(name: string, signature: () => Signature, options?: FunctionOptions): F;
  /** A function that the library exports as `__tvm_ffi_<name>`. */
  symbol<F = BoundFunction>(name: string, signature: () => Signature, options?: FunctionOptions): F;
  class<C = object>(typeKey: string, description?: RegisteredClass): C;
  /** As `class`, but made when the class is asked for or native code gives one of its objects. */
  lazyClass(typeKey: string, describe: () => RegisteredClass): () => object;
  /** The `createModel` of a Relax executable. */
  executable<F = (options?: ModelOptions) => Promise<object>>(describe: () => Executable): F;
}

type Linkage = "global" | "symbol";

const REMEDY = "Generate the SDK again from the library's sources, or build the library again.";
const MOST_MISMATCHES_SHOWN = 10;

/** The mismatch behind each error about a stale SDK, so that `load` can list them in one. */
const mismatches = new WeakMap<object, string>();

export class SdkLibrary implements Library {
  /** What `load` checks: one for each function and class that has been made. */
  readonly #checks: (() => void)[] = [];

  constructor(
    private readonly files: LibraryFiles,
    private readonly registry: SdkClasses,
  ) {}

  global<F>(name: string, signature: () => Signature, options: FunctionOptions = {}): F {
    return this.#function("global", name, signature, options) as F;
  }

  symbol<F>(name: string, signature: () => Signature, options: FunctionOptions = {}): F {
    return this.#function("symbol", name, signature, options) as F;
  }

  class<C>(typeKey: string, description: RegisteredClass = {}): C {
    const { fields, methods, constructors, registeredBy } = description;
    // A type has an index as soon as its library is open, but no doc before its ObjectDef has run.
    const isRegistered = (): boolean => typeof builtins.describeType(typeKey)?.[1] === "string";
    this.#checks.push(() => {
      this.#compareChecksum("class", typeKey, description);
      if (!registeredBy && (fields ?? methods ?? constructors)) {
        this.#find(typeKey, () => builtins.describeType(typeKey) ?? undefined);
      }
    });
    const origin: Origin = {
      registry: this.registry,
      require: (what, find) => {
        this.#compareChecksum("class", typeKey, description);
        if (registeredBy && !isRegistered()) throw notRegisteredYet(typeKey, registeredBy);
        return this.#use(this.#find(what, find));
      },
    };
    return new ClassDefinition(typeKey, description, origin).exported as C;
  }

  lazyClass(typeKey: string, describe: () => RegisteredClass): () => object {
    let Class: object | undefined;
    const get = (): object => (Class ??= this.class<object>(typeKey, describe()));
    this.registry.define(typeKey, (handle) => get() && this.registry.wrap(handle));
    return get;
  }

  executable<F>(describe: () => Executable): F {
    const find = (): Module => {
      const [module] = this.files.opened.modules;
      if (module?.kind !== EXECUTABLE_KIND) throw this.#stale("the Relax executable is missing");
      return module;
    };
    this.#checks.push(find);
    const stale = (mismatch: string): Error => this.#stale(mismatch);
    const use = (): Module => this.#use(find());
    const { registry } = this;
    return async function createModel(options: ModelOptions = {}): Promise<object> {
      return loadModel({ module: use(), description: describe(), registry, stale }, options);
    } as F;
  }

  /** Opens the library now, from `path` if one is given, and checks all that the SDK declares. */
  load(path?: string): void {
    this.files.load(path);
    const found = this.#checks.flatMap((check) => {
      try {
        check();
        return [];
      } catch (error) {
        const mismatch = mismatches.get(error as object);
        if (mismatch) return [mismatch];
        throw error;
      }
    });
    const { length: more } = found.splice(MOST_MISMATCHES_SHOWN);
    if (more) found.push(`and ${more} more`);
    if (found.length > 0) throw this.#stale(found.join("; "));
  }

  #function(
    linkage: Linkage,
    name: string,
    describe: () => Signature,
    options: FunctionOptions,
  ): unknown {
    const { registeredBy, alignment } = options;
    /** Undefined while a set-up function has yet to register it. */
    const resolve = (signature: Signature): Handle | undefined => {
      const found = this.#locate(linkage, name);
      if (!found && !registeredBy) throw this.#stale(`${name} is missing`);
      const mismatch =
        typeof found?.metadata === "string" && findMismatch(signature, found.metadata);
      if (mismatch) throw this.#stale(`${name} has changed (${mismatch})`);
      this.#compareChecksum(linkage, name, options);
      return found?.handle;
    };
    this.#checks.push(() => resolve(describe()));
    return functionOf(
      new Binding(
        name,
        this.registry,
        alignment ? () => keepingResult(describe()) : describe,
        (signature) => {
          const handle = resolve(signature);
          if (!handle) throw notRegisteredYet(name, registeredBy ?? []);
          this.#use(handle);
          if (!alignment) return handle;
          return sdkBuiltins.alignedKernel(handle, alignment, subjectsOf(name, signature));
        },
      ),
    );
  }

  #locate(linkage: Linkage, name: string): { handle: Handle; metadata: unknown } | undefined {
    const { modules } = this.files.opened;
    if (linkage === "global") {
      const handle = builtins.getGlobal(name);
      return handle && { handle, metadata: builtins.query("ffi.GetGlobalFuncMetadata", [name]) };
    }
    for (const module of modules) {
      const handle = builtins.getExport(module, name);
      if (!handle) continue;
      const metadata = builtins.query("ffi.ModuleGetFunctionMetadata", [module, name, false]);
      return { handle, metadata };
    }
    return undefined;
  }

  #compareChecksum(kind: Linkage | "class", name: string, { checksum }: Registration): void {
    const theirs = this.files.opened.checksums[`${kind} ${name}`]?.split(" ");
    if (!checksum || !theirs || checksum.split(" ").every((word) => theirs.includes(word))) return;
    const part = kind === "class" ? "a member, a parameter" : "a parameter's name, order or width";
    throw this.#stale(`the interface of ${name} has changed (${part}, or an enum's values)`);
  }

  #find<T>(what: string, find: () => T | undefined): T {
    const found = find();
    if (found === undefined) throw this.#stale(`${what} is missing`);
    return found;
  }

  #use<T>(found: T): T {
    this.files.isInUse = true;
    return found;
  }

  #stale(mismatch: string): FfiError {
    const { path } = this.files;
    const message = path
      ? `This SDK does not match ${path}: ${mismatch}. ${REMEDY}`
      : `This SDK was generated without --lib, and ${mismatch}. Call load(path) with the library first.`;
    const error = new FfiError("LibraryError", message);
    mismatches.set(error, mismatch);
    return error;
  }
}

/** TVM does not record whether a kernel returns a value, so one that is typed void may. */
function keepingResult(signature: Signature): Signature {
  if (signature.result !== none) return signature;
  const read: Codec["read"] = (cell, registry) => any.read(cell, registry) ?? undefined;
  return { ...signature, result: { ...none, read } };
}

function notRegisteredYet(name: string, registeredBy: readonly string[]): FfiError {
  const setUp = registeredBy.join(" or ");
  return new FfiError("LibraryError", `${name} is not registered yet. Call ${setUp} first.`);
}
