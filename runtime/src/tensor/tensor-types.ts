// The types that let an editor check a tensor's dtype, rank and device.
import type { DeviceType } from "../core/device.js";
import type { DType } from "../core/dtype.js";
import type { Tensor } from "./tensor.js";

/** `never` unless the user's `lib` declares `Float16Array`. */
type HalfArray = typeof globalThis extends { Float16Array: { prototype: infer A } } ? A : never;

interface ArrayByDType {
  float16: HalfArray;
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

type Tag<A extends TypedArray> = A[typeof Symbol.toStringTag];

type DTypeByTag = { [D in keyof ArrayByDType as Tag<ArrayByDType[D]>]: D };

export type DTypeOf<A extends TypedArray> = DTypeByTag[Tag<A>];

type LaneOf<D> = D extends `${infer Lane extends keyof ArrayByDType | "bfloat16"}x${number}`
  ? Lane
  : D;

type ArrayOfScalar<D> = D extends "uint8"
  ? Uint8Array
  : D extends "float16" | "bfloat16" | "complex32" | "bcomplex32" | "complex64"
    ? Float32Array
    : D extends keyof ArrayByDType
      ? ArrayByDType[D]
      : D extends "complex128"
        ? Float64Array
        : Uint8Array;

/** What `toTypedArray` gives. A dtype that JavaScript has no numbers for comes as raw bytes. */
export type ArrayOf<D extends DType> = ArrayOfScalar<LaneOf<D>>;

export type Shape = readonly (number | bigint)[];

type DLPackTensor = ({ __tvm_ffi_object__(): Tensor } | { __dlpack__(): bigint }) & {
  /** The stream that its producer works on. */
  __tvm_ffi_env_stream__?(): bigint;
};

/** A tensor in host memory, shaped like onnxruntime's and transformers.js's. */
interface HostTensor {
  readonly type: string;
  readonly dims: readonly number[];
  readonly data: ArrayLike<unknown>;
}

/** A tensor of another library. */
export type ForeignTensor = DLPackTensor | HostTensor | TensorFacts<DType, number, DeviceType>;

/** The members of a `Tensor` that exist in types only. Editors offer neither in completion. */
export declare class TensorFacts<D, R, V> {
  /**
   * A method's parameters are compared both ways. So a tensor fits when its type is narrower than
   * the contract, or wider, as that of a tensor known only at run time is; only a conflict fails.
   */
  protected tensorFacts(dtype: D, rank: R, device: V): void;
  /** `__dlpack__()` gives the address of a `DLManagedTensorVersioned`, which the caller then owns. */
  readonly [protocol: `__dlpack_${string}`]: () => bigint;
}

/**
 * No value has this type. The compiler checks an object literal's keys against a union's direct
 * members only, so this lets a foreign tensor be written in the call.
 */
declare class ForeignTensorKeys extends TensorFacts<never, never, never> {
  protected type: unknown;
  protected dims: unknown;
  protected data: unknown;
  protected __tvm_ffi_object__: unknown;
  protected __tvm_ffi_env_stream__: unknown;
}

/** What a tensor parameter takes, given the dtypes, ranks and device types that it allows. */
// NoInfer keeps an argument's type from being inferred from the parameter's. It also keeps the
// compiler from explaining a mismatch against one member, so the error is a single line.
export type TensorLike<
  D extends DType = DType,
  R extends number = number,
  V extends DeviceType = DeviceType,
> =
  | NoInfer<TensorFacts<D, R, V>>
  | ForeignTensorKeys
  | NoInfer<
      | ((DLPackTensor | HostTensor) & { tensorFacts?: undefined })
      | (1 extends R ? ("cpu" extends V ? ArrayByDType[D & keyof ArrayByDType] : never) : never)
    >;

/** The dtypes `D` with any number of lanes, such as `float32` and `float32x4`. */
export type AnyLanes<D extends DType> = D | Extract<`${D}x${number}`, DType>;

/** Any `Tensor`. `Tensor<infer D>` would stay unresolved inside a user's generic function. */
type TensorWith<Members> = TensorFacts<never, never, never> & Members;

/** The dtypes among `Allowed` that the tensor argument `T` may have. */
// No branch mentions `T`, so the compiler checks each once, and not again for every function.
export type SameDType<T, Allowed extends DType = DType> =
  T extends TensorWith<{ dtype: infer D }>
    ? D & Allowed
    : T extends { readonly [Symbol.toStringTag]: infer Name extends keyof DTypeByTag }
      ? DTypeByTag[Name] & Allowed
      : Allowed;

/** The device types among `Allowed` that the tensor argument `T` may have. */
export type SameDevice<T, Allowed extends DeviceType = DeviceType> =
  T extends TensorWith<{ deviceType: infer V }>
    ? V & Allowed
    : T extends TypedArray
      ? "cpu" & Allowed
      : Allowed;
