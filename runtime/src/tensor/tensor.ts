import { builtins } from "../builtins.js";
import type { Device, DeviceLike, DeviceType } from "../device.js";
import type { DType, DTypeLike } from "../dtype.js";
import { checking } from "../errors.js";
import { TOP, word } from "../frame.js";
import { isObject } from "../guards.js";
import { disposing, Handle, NO_HANDLE, UNUSABLE } from "../handle.js";
import { native } from "../native.js";
import { isTypedArray } from "./buffers.js";
import { allocate, tensorOver } from "./create.js";
import { Its, type TensorDescription } from "./description.js";
import { importTensor, isForeignTensor } from "./foreign.js";
import { previewOf } from "./format.js";
import { valuesIn } from "./storage.js";
import type {
  ArrayOf,
  DTypeOf,
  ForeignTensor,
  Shape,
  TensorFacts,
  TypedArray,
} from "./tensor-types.js";

type CopySource = Tensor | TypedArray | ForeignTensor;

/** Whose the memory is. For a JavaScript buffer, the handle's probe is a view of its start. */
const enum Memory {
  Native,
  Buffer,
  /** The caller's, for as long as one callback runs. */
  Borrowed,
  /** An address that the user gave, which may be anything. */
  Raw,
}

/** The handle of a Tensor, and `NO_HANDLE` for any other value. */
export let tensorHandle: (value: unknown) => Handle;
/** As `tensorHandle` in half the instructions, but slow on a primitive, which is a mistake anyway. */
export let quickTensorHandle: (value: unknown) => Handle;
/** What a check must go by, since an instance can shadow its properties. */
export let describeTensor: (tensor: Tensor) => TensorDescription;
export let wrapTensor: (handle: Handle) => Tensor;
/** A tensor over a view that lasts for one callback. */
export let borrowTensor: (handle: Handle) => Tensor;
export let isBorrowed: (tensor: Tensor) => boolean;
/** A Tensor can be given the foreign tensors' method. Runs no user code. */
export let mayNameItsStream: (tensor: Tensor) => boolean;
export let setBuffer: (tensor: Tensor, buffer: ArrayBuffer) => Tensor;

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
  #description: TensorDescription | undefined;
  #memory = Memory.Native;

  private constructor(handle: Handle) {
    if (!(handle instanceof Handle))
      throw new TypeError("Make a Tensor with Tensor.from, Tensor.empty or Tensor.zeros.");
    this.#handle = handle;
  }

  static {
    tensorHandle = (value) => (isObject(value) && #handle in value ? value.#handle : NO_HANDLE);
    quickTensorHandle = (value) => {
      try {
        return #handle in (value as object) ? (value as Tensor).#handle : NO_HANDLE;
      } catch {
        return NO_HANDLE;
      }
    };
    describeTensor = (tensor) => tensor.#describe();
    wrapTensor = (handle) => new Tensor(handle);
    isBorrowed = (tensor) => tensor.#memory === Memory.Borrowed;
    // Once a private field has shown V8 the object's shape, it folds the other two tests away.
    // The second keeps a proxy among the prototypes from being asked.
    mayNameItsStream = (tensor) =>
      !tensor.#handle ||
      Object.getPrototypeOf(tensor) !== Tensor.prototype ||
      "__tvm_ffi_env_stream__" in tensor;
    borrowTensor = (handle) => {
      const tensor = new Tensor(handle);
      tensor.#memory = Memory.Borrowed;
      handle.probe = UNUSABLE;
      return tensor;
    };
    setBuffer = (tensor, buffer) => {
      if (buffer.byteLength > 0) {
        tensor.#memory = Memory.Buffer;
        tensor.#handle.probe = new Uint8Array(buffer, 0, 1);
      }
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
    return allocate(shape, dtype, device) as Tensor<D, S["length"], V>;
  }

  static zeros<const S extends Shape, D extends DType = DType, V extends DeviceType = "cpu">(
    shape: S,
    dtype: D | Exclude<DTypeLike, string>,
    device?: DeviceLike<V>,
  ): Tensor<D, S["length"], V> {
    return allocate(shape, dtype, device, true) as Tensor<D, S["length"], V>;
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
    const { data, shape, strides, dtype, device } = source;
    const tensor = builtins.fromPointer(data, shape, strides, dtype, device);
    tensor.#memory = Memory.Raw;
    return tensor as Tensor<D, S["length"], V>;
  }

  #describe(): TensorDescription {
    if (!this.#description) {
      this.#description = builtins.describe(this.#handle);
      this.#description.forEach(Object.freeze);
    }
    return this.#description;
  }

  #describeLive(): TensorDescription {
    if (this.#handle.isReleased) throw new TypeError("This Tensor has been disposed of.");
    if (this.#handle.probe.length === 0 && this.#memory !== Memory.Borrowed)
      throw new TypeError("This Tensor's buffer is detached.");
    return this.#describe();
  }

  get shape(): readonly number[] {
    return this.#describe()[Its.Shape];
  }

  /** In elements. */
  get strides(): readonly number[] {
    return this.#describe()[Its.Strides];
  }

  get dtype(): D {
    return this.#describe()[Its.DType] as D;
  }

  get ndim(): R {
    return this.shape.length as R;
  }

  get device(): Device<V> {
    return this.#describe()[Its.Device] as Device<V>;
  }

  get deviceType(): V {
    return this.#describe()[Its.DeviceType] as V;
  }

  /** The number of elements. */
  get size(): number {
    return this.#describe()[Its.Size];
  }

  get isContiguous(): boolean {
    return this.#describe()[Its.IsContiguous];
  }

  /** The address of the first element. */
  get data(): bigint {
    return this.#describeLive()[Its.Data];
  }

  /** Tests, and so narrows, a tensor that is known only at run time. */
  is<D2 extends DType = D, R2 extends number = R, V2 extends DeviceType = V>(
    dtype?: D2,
    rank?: R2,
    device?: V2,
  ): this is Tensor<D2, R2, V2> {
    const its: unknown[] = [this.dtype, this.ndim, this.deviceType];
    return [dtype, rank, device].every((wanted, index) => (wanted ?? its[index]) === its[index]);
  }

  /** Tells a new view whose its memory is. */
  #share<T>(view: Tensor): T {
    view.#memory = this.#memory;
    view.#handle.probe = this.#handle.probe;
    return view as T;
  }

  /** Another layout of the same memory, which must lie inside this tensor's. `offset` counts elements. */
  view<const S extends Shape>(layout: {
    shape: S;
    strides?: Shape | undefined;
    offset?: number;
  }): Tensor<D, S["length"], V> {
    const { shape, strides, offset = 0 } = layout;
    return this.#share(builtins.view(this, shape, strides, offset));
  }

  /** A view of a contiguous tensor. */
  reshape<const S extends Shape>(shape: S): Tensor<D, S["length"], V> {
    return this.#share(builtins.reshape(this, shape));
  }

  /** A view of part of one axis. Indices work as in `Array.prototype.slice`. */
  slice(axis: number, start = 0, end = Infinity, step = 1): Tensor<D, R, V> {
    const last = end === Infinity ? 2n ** 62n : end;
    return this.#share(builtins.slice(this, axis, start, last, step));
  }

  /** A view of one index of an axis, without that axis. */
  select(axis: number, index: number): Tensor<D, number, V> {
    return this.#share(builtins.select(this, axis, index));
  }

  /** A view with two axes exchanged; by default the last two. */
  transpose(first = -2, second = -1): Tensor<D, R, V> {
    return this.#share(builtins.transpose(this, first, second));
  }

  /** A contiguous copy on `device`, complete when this returns. */
  to<V2 extends DeviceType>(device: DeviceLike<V2>): Tensor<D, R, V2> {
    const copy = allocate(this.shape, this.dtype, device) as Tensor<D, R, V2>;
    try {
      return copy.copyFrom(this);
    } catch (error) {
      copy.dispose();
      throw error;
    }
  }

  /** As `to`, off the JS thread. */
  async toAsync<V2 extends DeviceType>(device: DeviceLike<V2>): Promise<Tensor<D, R, V2>> {
    const copy = allocate(this.shape, this.dtype, device) as Tensor<D, R, V2>;
    return copy.copyFromAsync(this).catch((error: unknown) => {
      copy.dispose();
      throw error;
    });
  }

  clone(): Tensor<D, R, V> {
    return this.to(this.device);
  }

  /** A typed array is read in this tensor's shape and dtype. */
  #copy<T>(
    copy: (target: Tensor, source: unknown, wait: boolean) => T,
    source: CopySource,
    wait: boolean,
  ): T {
    const run = (tensor: unknown): T => copy(this, tensor, wait);
    return isTypedArray(source)
      ? disposing(tensorOver(source, this.shape, this.dtype), run)
      : run(source);
  }

  /** Copies values of the same shape and dtype on the current stream, and waits for that. */
  copyFrom(source: CopySource): this {
    this.#copy(builtins.copy, source, true);
    return this;
  }

  /** As `copyFrom`, off the JS thread. */
  async copyFromAsync(source: CopySource): Promise<this> {
    await this.#copy(builtins.copy.async, source, true);
    return this;
  }

  /** Queues the copy on the current stream, like a kernel. Both tensors live until it has run. */
  enqueueCopyFrom(source: CopySource): this {
    this.#copy(builtins.copy, source, false);
    return this;
  }

  /** The packed bytes. They are shared, or copied, as for `toTypedArray`. */
  toBytes(): Uint8Array {
    const {
      [Its.DeviceType]: deviceType,
      [Its.Data]: data,
      [Its.IsContiguous]: isPacked,
      [Its.ByteSize]: size,
    } = this.#describeLive();
    if (size > 0 && isPacked) {
      if (this.#memory === Memory.Native && deviceType === "cuda_host") {
        this.#handle.put(word(TOP));
        setBuffer(this, native.getTensorBuffer(word(TOP)));
      }
      const { probe } = this.#handle;
      if (this.#memory === Memory.Buffer)
        return new Uint8Array(probe.buffer, Number(data - native.addressOf(probe)), size);
    }
    const bytes = new Uint8Array(size);
    disposing(tensorOver(bytes, this.shape, this.dtype), (copy) => copy.copyFrom(this));
    return bytes;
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
    this.#handle.release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    return this.#handle.isReleased ? "Tensor(disposed)" : builtins.tensorText(this.#handle);
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    const text = this.toString();
    if (this.#memory === Memory.Raw) return text;
    try {
      return `${text} ${previewOf(this.#memory === Memory.Borrowed ? this.clone() : this)}`;
    } catch {
      return text;
    }
  }
}
