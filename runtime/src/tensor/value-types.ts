// The types of the values that a Tensor's methods take and give.
import type { DeviceType } from "../core/device.js";
import type { DType } from "../core/dtype.js";
import type { ArrayOf, TypedArray } from "./tensor-types.js";

/** Without `sort` and `reverse`, which are of use on a copy for what they return. */
type Mutator = "set" | "fill" | "copyWithin";

/** Not `never`: the array must still fit where a plain one is expected, and the reverse. */
type Uncallable<F> = F extends (...args: infer P) => infer R ? (this: never, ...args: P) => R : F;

/** A typed array that is a copy, so a write to it would be lost. */
type ReadonlyTypedArray<A> = {
  readonly [K in keyof A]: K extends Mutator ? Uncallable<A[K]> : A[K];
};

type HostDeviceType = Extract<DeviceType, "cpu" | `${string}_host`>;

type Half = `${"float16" | "bfloat16" | "complex32" | "bcomplex32"}${string}`;

// It distributes over `D`, so that in a generic function the compiler goes by the constraint of `D`.
type ReadonlyFor<Copied, D extends DType> = D extends Copied
  ? ReadonlyTypedArray<ArrayOf<D>>
  : ArrayOf<D>;

/** What `toTypedArray` gives: read-only where the tensor's type says that it is a copy. */
export type ValuesOf<D extends DType, V extends DeviceType> = [V & HostDeviceType] extends [never]
  ? ReadonlyFor<DType, D>
  : DType extends D
    ? ArrayOf<D>
    : ReadonlyFor<Half, D>;

export type NestedValues = number | bigint | boolean | readonly (NestedValues | TypedArray)[];

export type RankOfNested<T, Depth extends 0[] = []> = Depth["length"] extends 8
  ? number
  : [T] extends [never]
    ? Depth["length"]
    : T extends TypedArray
      ? [...Depth, 0]["length"] & number
      : T extends readonly (infer Row)[]
        ? RankOfNested<Row, [...Depth, 0]>
        : Depth["length"];

export type DTypeOfNested<T, Depth extends 0[] = []> = Depth["length"] extends 8
  ? DType
  : [T] extends [never]
    ? "float32"
    : T extends boolean
      ? "bool"
      : T extends bigint | BigInt64Array | BigUint64Array
        ? "int64"
        : T extends readonly (infer Row)[]
          ? DTypeOfNested<Row, [...Depth, 0]>
          : "float32";

type NumberOf<D> = D extends `bool${string}`
  ? boolean
  : D extends `${"int" | "uint"}64${string}`
    ? bigint
    : number;

/** A vector's lanes and a complex number's parts are one more array. */
type ElementOf<D> = D extends `${string}x${number}` ? NumberOf<D>[] : NumberOf<D>;

type AnyDepth<E> = E | AnyDepth<E>[];

type AtDepth<E, R extends number, Depth extends 0[] = []> = Depth["length"] extends R
  ? E
  : AtDepth<E, R, [...Depth, 0]>[];

/** What `toArray` gives. */
export type NestedOf<D extends DType, R extends number> = number extends R
  ? AnyDepth<ElementOf<D>>
  : R extends unknown
    ? AtDepth<ElementOf<D>, R>
    : never;
