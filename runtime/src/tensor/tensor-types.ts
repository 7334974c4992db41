// The types that let an editor check a tensor's dtype, rank and device.
import type { DeviceType } from "../core/device.js";
import type { DType } from "../core/dtype.js";
import type { Tensor } from "./tensor.js";

interface ArrayByDType {
  float32: Float32Array;
  float64: Float64Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array | Uint8ClampedArray;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
}

export type TypedArray = ArrayByDType[keyof ArrayByDType];

export type DTypeOf<A extends TypedArray> = {
  [D in keyof ArrayByDType]: A extends ArrayByDType[D] ? D : never;
}[keyof ArrayByDType];

type ArrayOfScalar<D> = D extends "uint8"
  ? Uint8Array
  : D extends keyof ArrayByDType
    ? ArrayByDType[D]
    : D extends "float16" | "bfloat16" | "complex32" | "complex64"
      ? Float32Array
      : D extends "complex128"
        ? Float64Array
        : Uint8Array;

/** What `toTypedArray` gives. A dtype that JavaScript has no numbers for comes as raw bytes. */
export type ArrayOf<D extends DType> = ArrayOfScalar<
  D extends `${infer Lane extends keyof ArrayByDType | "float16" | "bfloat16"}x${number}` ? Lane : D
>;

export type Shape = readonly (number | bigint)[];

/** Exists in types only. */
export declare const facts: unique symbol;

/** A tensor of another library. */
export type ForeignTensor = ({ __tvm_ffi_object__(): Tensor } | { __dlpack__(): bigint }) & {
  /** The stream that its producer works on. */
  __tvm_ffi_env_stream__?(): bigint;
};

/**
 * A method's parameters are compared both ways. So a tensor fits when its type is narrower than
 * the contract, or wider, as that of a tensor known only at run time is; only a conflict fails.
 */
export interface TensorFacts<D, R, V> {
  [facts](dtype: D, rank: R, device: V): void;
}

/** What a tensor parameter takes, given the dtypes, ranks and device types that it allows. */
export type TensorLike<
  D extends DType = DType,
  R extends number = number,
  V extends DeviceType = DeviceType,
> =
  | TensorFacts<D, R, V>
  | (ForeignTensor & { [facts]?: undefined })
  | (1 extends R ? ("cpu" extends V ? ArrayByDType[D & keyof ArrayByDType] : never) : never);
