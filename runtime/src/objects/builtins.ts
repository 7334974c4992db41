// TVM-FFI's tables of functions and types, and its libraries and modules.
import { Binding } from "../call/binding.js";
import { builtinBinder, builtinHandle } from "../call/builtins.js";
import { type ClassRegistry, type Codec, fn, passive, type Signature } from "../call/codec.js";
import { any, anyFunction } from "../call/codecs/any.js";
import { array } from "../call/codecs/containers.js";
import { permanentHandle } from "../call/codecs/handles.js";
import { cString } from "../call/codecs/text.js";
import type { Handle } from "../core/handle.js";
import { sharedRegistry } from "./class-registry.js";
import { reflected } from "./codec.js";
import type { FfiObject } from "./object.js";

export type Member = [name: string, doc: string, metadata: string, flags: number];
type TypeDescription = [index: number, doc: string | null, fields: Member[], methods: Member[]];
type Found = Handle | undefined;

const bind = builtinBinder(
  {
    any,
    function: anyFunction,
    module: reflected("ffi.Module"),
    paths: array(cString),
    permanentHandles: array(permanentHandle),
  },
  sharedRegistry,
);

/** What is `unknown` comes from the user, and is checked against the builtin's signature. */
export const builtins = {
  openLibraries: bind<(paths: readonly string[]) => Handle[]>("openLibraries"),
  getGlobal: bind<(name: string) => Found>("getGlobal"),
  withDeepRelease: bind<(operation: Handle) => Handle>("withDeepRelease"),
  getOwnedGlobal: bind<(name: unknown) => Found>("getOwnedGlobal"),
  setGlobal: bind<(name: unknown, fn: unknown, override: unknown) => void>("setGlobal"),
  globalNames: bind<() => string[]>("globalNames"),
  query: bind<(name: string, operands: unknown[]) => unknown>("query"),
  getExport: bind<(module: FfiObject, name: string) => Found>("getExport"),
  getModuleFunction:
    bind<(module: unknown, name: unknown, queryImports: unknown) => Found>("getModuleFunction"),
  describeType: bind<(typeKey: string) => TypeDescription | null>("describeType"),
  generatedInit: bind<(typeKey: string) => Found>("generatedInit"),
  enumEntries: bind<(typeKey: string) => { keys(): Iterable<unknown> }>("enumEntries"),
  method: bind<(typeKey: string, name: string) => Found>("method"),
  fieldAccessor: bind<(typeKey: string, name: string, writes: boolean) => Found>("fieldAccessor"),
};

/** Binds a builtin of one parameter whose types and registry only the caller knows. */
export function bindBuiltin(
  name: "identity" | "enumEntries",
  label: string,
  registry: ClassRegistry,
  value: Codec,
  result: Codec,
): Binding {
  const describe = (): Signature => passive(fn({ value }, result));
  return new Binding(label, registry, describe, () => builtinHandle(name));
}

/** Binds one of the functions that libtvm_ffi itself registers, or what `wrap` makes of it. */
export function bindCore(
  name: string,
  label: string,
  registry: ClassRegistry,
  describe: () => Signature,
  wrap = (found: Handle) => found,
): Binding {
  return new Binding(
    label,
    registry,
    () => passive(describe()),
    () => {
      const found = builtins.getGlobal(name);
      if (!found) throw new Error(`${label} needs ${name}, which this release of TVM-FFI lacks.`);
      return wrap(found);
    },
  );
}
