// What List and Dict have in common.
import type { Binding } from "../call/binding.js";
import { type ClassRegistry, type Codec, fn } from "../call/codec.js";
import { none } from "../call/codecs/scalars.js";
import { bindCore, builtins } from "./builtins.js";
import { object } from "./codec.js";
import type { Argument, Value } from "./values.js";

/** What a container of `T` takes, unless that is stated. */
export type Input<T> = [Value] extends [T] ? Argument : T;

type BindOperation = (
  name: string,
  label: string,
  parameters?: Record<string, Codec>,
  result?: Codec,
) => Binding;

/** These drop elements, which may be the heads of chains too long for TVM-FFI's own recursion. */
const DROPPING = ["SetItem", "Erase", "Clear"];

/** Binds TVM-FFI's functions on a kind of container, such as `ffi.ListSize`. */
export function operationBinder(kind: "List" | "Dict", registry: ClassRegistry): BindOperation {
  return (name, label, parameters, result = none) =>
    bindCore(
      `ffi.${kind}${name}`,
      `${kind}.${label}`,
      registry,
      () => fn({ this: object(`ffi.${kind}`), ...parameters }, result),
      DROPPING.includes(name) ? builtins.withDeepRelease : undefined,
    );
}
