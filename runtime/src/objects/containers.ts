// What List and Dict have in common.
import { bindCore } from "../builtins.js";
import type { Binding } from "../call/binding.js";
import type { Codec } from "../call/codec.js";
import { t } from "../codecs/index.js";
import type { Argument, Value } from "../values.js";
import type { Realm } from "./realm.js";

/** What a container of `T` takes, unless that is stated. */
export type Input<T> = [Value] extends [T] ? Argument : T;

type BindOperation = (
  name: string,
  label: string,
  parameters?: Record<string, Codec>,
  result?: Codec,
) => Binding;

/** Binds TVM-FFI's functions on a kind of container, such as `ffi.ListSize`. */
export function operationBinder(kind: "List" | "Dict", realm: Realm): BindOperation {
  return (name, label, parameters, result = t.void) =>
    bindCore(`ffi.${kind}${name}`, `${kind}.${label}`, realm, () =>
      t.fn({ this: t.object(`ffi.${kind}`), ...parameters }, result),
    );
}
