// The TypeScript types of what can cross the FFI.
import type { AnyFunction, Owned, WithAsync } from "../call/function-types.js";
import type { Scalar } from "../call/scalar.js";
import type { StreamLike } from "../cuda/stream.js";
import type { TensorLike } from "../tensor/tensor-types.js";
import type { Tensor } from "../tensor/tensor.js";
import type { Dict } from "./dict.js";
import type { List } from "./list.js";
import type { FfiObject } from "./object.js";

/** What native code can return as an `ObjectRef`. */
export type ObjectValue =
  | FfiObject
  | Tensor
  | Value[]
  | Map<Value, Value>
  | List<Value, Argument>
  | Dict<Value, Value, Argument, Argument>
  | NativeFunction
  | Error
  | string
  | Uint8Array;

/** What native code can return as an `Any`. Dtypes and devices come as their names. */
export type Value = null | boolean | number | bigint | ObjectValue;

/** What can be passed as an `ObjectRef`. */
export type ObjectArgument =
  | FfiObject
  | TensorLike
  | readonly Argument[]
  | ReadonlyMap<Argument, Argument>
  | { readonly [key: string]: Argument }
  | Callback
  | Error;

/** What can be passed as an `Any`. */
export type Argument =
  null | undefined | boolean | number | bigint | string | Scalar | StreamLike | ObjectArgument;

/** A function for an untyped C++ `Function`. It may declare narrower parameters than `Value`. */
// A method's parameters are compared both ways, which is what allows that.
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type
export type Callback = { call(...args: Value[]): Argument | void }["call"];

type Untyped = (...args: Argument[]) => Value;

/** A function that native code implements. */
export type BoundFunction<F extends AnyFunction = Untyped> = WithAsync<F>;

/** A function that native code returned. */
export type NativeFunction<F extends AnyFunction = Untyped> = WithAsync<F> & Owned;
