import { builtins } from "../builtins.js";
import { type Device, type DeviceLike, type DeviceType, typeOfDevice } from "../device.js";
import { type DType, type DTypeLike, elementBits } from "../dtype.js";
import { checking, describeValue } from "../errors.js";
import { TOP, word } from "../frame.js";
import { Handle, NO_HANDLE, UNUSABLE } from "../handle.js";
import { native } from "../native.js";
import { isTypedArray } from "./buffers.js";
import { type CopySource, copyOfBytes, withSource } from "./copy.js";
import { allocate, tensorOver } from "./create.js";
import { importTensor, isForeignTensor } from "./foreign.js";
import { previewOf } from "./format.js";
import {
  byteSizeOf,
  checkedShape,
  checkedStrides,
  countOf,
  isPacked,
  selected,
  sliced,
  transposed,
} from "./layout.js";
import { valuesIn } from "./storage.js";
import type {
  ArrayOf,
  DTypeOf,
  ForeignTensor,
  Shape,
  TensorFacts,
  TypedArray,
} from "./tensor-types.js";

const DISPOSED = "This Tensor has been disposed of.";

interface Description {
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly dtype: DType;
  readonly device: Device;
  readonly deviceType: DeviceType;
  readonly isContiguous: boolean;
  readonly data: bigint;
}

/** Whose the memory is: a JavaScript buffer's, a callback's caller's, or not known to be anyone's. */
type Memory =
  { readonly buffer: ArrayBuffer; readonly byteOffset: number } | "borrowed" | "raw" | undefined;

/** The handle of a Tensor, and `NO_HANDLE` for any other value. */
export let tensorHandle: (value: unknown) => Handle;
/** As `tensorHandle` in half the instructions, but slow on a primitive, which is a mistake anyway. */
export let quickTensorHandle: (value: unknown) => Handle;
export let wrapTensor: (handle: Handle) => Tensor;
/** A tensor over a view that lasts for one callback. */
export let borrowTensor: (handle: Handle) => Tensor;
export let describeLive: (tensor: Tensor) => Description;
export let isBorrowed: (tensor: Tensor) => boolean;
/** A Tensor can be given the foreign tensors' method. Runs no user code. */
export let mayNameItsStream: (tensor: Tensor) => boolean;
export let setMemory: (tensor: Tensor, buffer: ArrayBuffer, byteOffset: number) => Tensor;

/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging, @typescript-eslint/no-empty-object-type -- a member for types only */
export interface Tensor<
  D extends DType = DType,
  R extends number = number,
  V extends DeviceType = DeviceType,
> extends TensorFacts<D, R, V> {}

/** A DLPack tensor. Its type carries the dtype `D`, the rank `R` and the device type `V`, where known. */
export class Tensor<
  D extends DType = DType,
  R extends number = number,
  V extends DeviceType = DeviceType,
> {
  readonly #handle: Handle;
  #description: Description | undefined;
  #memory: Memory;

  private constructor(handle: Handle) {
    if (!(handle instanceof Handle))
      throw new TypeError("Make a Tensor with Tensor.from, Tensor.empty or Tensor.zeros.");
    this.#handle = handle;
  }

  static {
    tensorHandle = (value) =>
      typeof value === "object" && value !== null && #handle in value ? value.#handle : NO_HANDLE;
    quickTensorHandle = (value) => {
      try {
        return #handle in (value as object) ? (value as Tensor).#handle : NO_HANDLE;
      } catch {
        return NO_HANDLE;
      }
    };
    wrapTensor = (handle) => new Tensor(handle);
    describeLive = (tensor) => tensor.#describeLive();
    isBorrowed = (tensor) => tensor.#memory === "borrowed";
    // Once a private field has shown V8 the object's shape, it folds the other two tests away.
    // The second keeps a proxy among the prototypes from being asked.
    mayNameItsStream = (tensor) =>
      !tensor.#handle ||
      Object.getPrototypeOf(tensor) !== Tensor.prototype ||
      "__tvm_ffi_env_stream__" in tensor;
    borrowTensor = (handle) => {
      const tensor = new Tensor(handle);
      tensor.#memory = "borrowed";
      handle.probe = UNUSABLE;
      return tensor;
    };
    setMemory = (tensor, buffer, byteOffset) => {
      tensor.#memory = { buffer, byteOffset };
      if (buffer.byteLength > 0) tensor.#handle.probe = new Uint8Array(buffer, 0, 1);
      return tensor;
    };
  }

  /** A CPU tensor over the array's own memory. */
  static from<A extends TypedArray, const S extends Shape = [number]>(
    data: A,
    shape?: S,
  ): Tensor<DTypeOf<A>, S["length"], "cpu">;
  /** Reads the array as `dtype`. A Float32Array is rounded into a copy for float16 and bfloat16. */
  static from<D extends DType, const S extends Shape = [number]>(
    data: TypedArray,
    shape: S | undefined,
    dtype: D,
  ): Tensor<D, S["length"], "cpu">;
  /** Shares the memory of another library's tensor. */
  static from(foreign: ForeignTensor): Tensor;
  static from(data: unknown, shape?: Shape, dtype?: DType): Tensor {
    if (isTypedArray(data) || !isForeignTensor(data)) return tensorOver(data, shape, dtype);
    const { tensor, isOurs } = checking("Tensor.from", "parameter data", () =>
      #handle in data ? { tensor: data, isOurs: false } : importTensor(data),
    );
    return isOurs ? tensor : tensor.view(tensor);
  }

  /** Contiguous, with no values set. `"cuda_host"` is pinned host memory. */
  static empty<const S extends Shape, D extends DType = DType, V extends DeviceType = "cpu">(
    shape: S,
    dtype: D | Exclude<DTypeLike, string>,
    device?: DeviceLike<V>,
  ): Tensor<D, S["length"], V> {
    return allocate("Tensor.empty", shape, dtype, device, false) as Tensor<D, S["length"], V>;
  }

  static zeros<const S extends Shape, D extends DType = DType, V extends DeviceType = "cpu">(
    shape: S,
    dtype: D | Exclude<DTypeLike, string>,
    device?: DeviceLike<V>,
  ): Tensor<D, S["length"], V> {
    return allocate("Tensor.zeros", shape, dtype, device, true) as Tensor<D, S["length"], V>;
  }

  /** A tensor over somebody else's memory, which must outlast every use. Nothing can check that. */
  static fromPointer<
    const S extends Shape,
    D extends DType = DType,
    V extends DeviceType = DeviceType,
  >(source: {
    data: bigint | number;
    shape: S;
    dtype: D | Exclude<DTypeLike, string>;
    device: DeviceLike<V>;
    strides?: Shape | undefined;
  }): Tensor<D, S["length"], V> {
    const shape = checking("Tensor.fromPointer", "shape", () => checkedShape(source.shape));
    const strides = checking("Tensor.fromPointer", "strides", () =>
      checkedStrides(source.strides, shape.length),
    );
    const tensor = builtins.fromPointer(source.data, shape, strides, source.dtype, source.device);
    tensor.#memory = "raw";
    return tensor as Tensor<D, S["length"], V>;
  }

  #describe(): Description {
    if (this.#description) return this.#description;
    if (this.#handle.isReleased) throw new TypeError(DISPOSED);
    const [shape, strides, dtype, device, data] = builtins.describe(this.#handle);
    const layout = { shape: Object.freeze(shape), strides: Object.freeze(strides) };
    return (this.#description = {
      ...layout,
      dtype,
      device,
      data,
      deviceType: typeOfDevice(device),
      isContiguous: isPacked(layout),
    });
  }

  #describeLive(): Description {
    if (this.#handle.isReleased) throw new TypeError(DISPOSED);
    if (this.#handle.probe.length === 0 && this.#memory !== "borrowed")
      throw new TypeError("This Tensor's buffer is detached.");
    return this.#describe();
  }

  get shape(): readonly number[] {
    return this.#describe().shape;
  }

  /** In elements. */
  get strides(): readonly number[] {
    return this.#describe().strides;
  }

  get dtype(): D {
    return this.#describe().dtype as D;
  }

  get ndim(): R {
    return this.shape.length as R;
  }

  get device(): Device<V> {
    return this.#describe().device as Device<V>;
  }

  get deviceType(): V {
    return this.#describe().deviceType as V;
  }

  /** The number of elements. */
  get size(): number {
    return countOf(this.shape);
  }

  get isContiguous(): boolean {
    return this.#describe().isContiguous;
  }

  /** The address of the first element. */
  get data(): bigint {
    return this.#describeLive().data;
  }

  /** Tests, and so narrows, a tensor that is known only at run time. */
  is<D2 extends DType = D, R2 extends number = R, V2 extends DeviceType = V>(
    dtype?: D2,
    rank?: R2,
    device?: V2,
  ): this is Tensor<D2, R2, V2> {
    const its = this.#describe();
    return (
      (dtype ?? its.dtype) === its.dtype &&
      (rank ?? this.ndim) === its.shape.length &&
      (device ?? its.deviceType) === its.deviceType
    );
  }

  /** Another layout of the same memory, which must lie inside this tensor's. `offset` counts elements. */
  view<const S extends Shape>(layout: {
    shape: S;
    strides?: Shape | undefined;
    offset?: number;
  }): Tensor<D, S["length"], V> {
    const { dtype } = this.#describeLive();
    const memory = this.#memory;
    if (memory === "borrowed")
      throw new TypeError("A view that a callback borrowed has no views of its own; clone() it.");
    const shape = checking("Tensor.view", "shape", () => checkedShape(layout.shape));
    const strides = checking("Tensor.view", "strides", () =>
      checkedStrides(layout.strides, shape.length),
    );
    const { offset = 0 } = layout;
    const byteOffset = (offset * elementBits(dtype)) / 8;
    if (!Number.isInteger(offset) || !Number.isInteger(byteOffset)) {
      throw new RangeError(
        `Tensor.view: offset must be whole elements and whole bytes, got ${describeValue(offset)}`,
      );
    }
    const view = builtins.view(this, shape, strides, dtype, byteOffset);
    if (typeof memory === "object") setMemory(view, memory.buffer, memory.byteOffset + byteOffset);
    else view.#memory = memory;
    return view as Tensor<D, S["length"], V>;
  }

  /** A view of a contiguous tensor. */
  reshape<const S extends Shape>(shape: S): Tensor<D, S["length"], V> {
    const extents = checking("Tensor.reshape", "shape", () => checkedShape(shape));
    if (!this.isContiguous)
      throw new TypeError("Tensor.reshape needs a contiguous tensor; clone() it first.");
    if (countOf(extents) !== this.size)
      throw new RangeError(
        `Tensor.reshape: [${extents.join(", ")}] does not hold ${this.size} elements`,
      );
    return this.view({ shape: extents }) as Tensor<D, S["length"], V>;
  }

  /** A view of part of one axis. Indices work as in `Array.prototype.slice`. */
  slice(axis: number, start = 0, end = Infinity, step = 1): Tensor<D, R, V> {
    return this.view(sliced(this, axis, start, end, step)) as Tensor<D, R, V>;
  }

  /** A view of one index of an axis, without that axis. */
  select(axis: number, index: number): Tensor<D, number, V> {
    return this.view(selected(this, axis, index));
  }

  /** A view with two axes exchanged; by default the last two. */
  transpose(first = -2, second = -1): Tensor<D, R, V> {
    return this.view(transposed(this, first, second)) as Tensor<D, R, V>;
  }

  /** A contiguous copy on `device`, complete when this returns. */
  to<V2 extends DeviceType>(device: DeviceLike<V2>): Tensor<D, R, V2> {
    const copy = allocate("Tensor.to", this.#describeLive().shape, this.dtype, device, false);
    try {
      return copy.copyFrom(this) as Tensor<D, R, V2>;
    } catch (error) {
      copy.dispose();
      throw error;
    }
  }

  /** As `to`, off the JS thread. */
  async toAsync<V2 extends DeviceType>(device: DeviceLike<V2>): Promise<Tensor<D, R, V2>> {
    const copy = allocate("Tensor.toAsync", this.#describeLive().shape, this.dtype, device, false);
    try {
      return (await copy.copyFromAsync(this)) as Tensor<D, R, V2>;
    } catch (error) {
      copy.dispose();
      throw error;
    }
  }

  clone(): Tensor<D, R, V> {
    return this.to(this.device);
  }

  /** Copies values of the same shape and dtype on the current stream, and waits for that. */
  copyFrom(source: CopySource): this {
    withSource(this, source, (tensor) => builtins.copy(this, tensor, true));
    return this;
  }

  /** As `copyFrom`, off the JS thread. */
  async copyFromAsync(source: CopySource): Promise<this> {
    await withSource(this, source, (tensor) => builtins.copy.async(this, tensor, true));
    return this;
  }

  /** Queues the copy on the current stream, like a kernel. Both tensors live until it has run. */
  enqueueCopyFrom(source: CopySource): this {
    withSource(this, source, (tensor) => builtins.copy(this, tensor, false));
    return this;
  }

  /** The packed bytes. They are shared, or copied, as for `toTypedArray`. */
  toBytes(): Uint8Array {
    const { shape, dtype, isContiguous, deviceType } = this.#describeLive();
    const size = byteSizeOf(shape, dtype);
    const memory = this.#memory;
    if (size === 0) return new Uint8Array(0);
    if (isContiguous && typeof memory === "object")
      return new Uint8Array(memory.buffer, memory.byteOffset, size);
    if (isContiguous && deviceType === "cuda_host" && memory === undefined) {
      this.#handle.put(word(TOP));
      setMemory(this, native.getTensorBuffer(word(TOP)), 0);
      return this.toBytes();
    }
    return copyOfBytes(this, size);
  }

  /**
   * The values, in row-major order. This is the tensor's own memory when it is contiguous and is
   * pinned or was made on the CPU by `from`, `empty`, `zeros` or `to`; otherwise it is a copy.
   * float16 and bfloat16 are converted to a Float32Array.
   */
  toTypedArray(): ArrayOf<D> {
    return valuesIn(this.toBytes(), this.dtype) as ArrayOf<D>;
  }

  /** The address of a `DLManagedTensorVersioned`, which the caller then owns. */
  __dlpack__(): bigint {
    this.#describeLive();
    return builtins.toDlpack(this);
  }

  /** Releases this reference now. Views, calls and queued work that use the memory keep it. */
  dispose(): void {
    this.#memory = undefined;
    this.#handle.release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    if (this.#handle.isReleased) return "Tensor(disposed)";
    return `Tensor(shape=[${this.shape.join(", ")}], dtype=${this.dtype}, device=${this.device})`;
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    // An address that the caller gave may be anything.
    if (this.#memory === "raw") return this.toString();
    try {
      return `${this.toString()} ${previewOf(this.#memory === "borrowed" ? this.clone() : this)}`;
    } catch {
      return this.toString();
    }
  }
}
