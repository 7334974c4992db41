import { native } from "../core/addon.js";
import type { Device, DeviceLike, DeviceType } from "../core/device.js";
import type { DType, DTypeLike } from "../core/dtype.js";
import { checking } from "../core/errors.js";
import { Tag, TOP, word } from "../core/frame.js";
import { disposing, Handle, USABLE } from "../core/handle.js";
import { attachBuffer, hasBuffer, isBorrowed, TensorBase, tensorHandle } from "./base.js";
import { isTypedArray } from "./buffers.js";
import { builtins, builtinsFor } from "./builtins.js";
import { allocate, tensorOver } from "./create.js";
import { readDescription, type TensorDescription } from "./description.js";
import { importTensor, isForeignTensor } from "./foreign.js";
import { formatPreview, PREVIEW_LENGTH } from "./format.js";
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

/** Checks use this, since an instance can shadow its properties. */
export let describeTensor: (tensor: Tensor) => TensorDescription;
export let wrapTensor: (handle: Handle) => Tensor;
/** Whether a Tensor may have been given `__tvm_ffi_env_stream__`. Runs no user code. */
export let mayNameItsStream: (tensor: Tensor) => boolean;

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
> extends TensorBase {
  #description: TensorDescription | undefined;
  /** Whether the user gave its address, which may be invalid. */
  #isRaw = false;

  private constructor(handle: Handle) {
    if (!(handle instanceof Handle))
      throw new TypeError("Make a Tensor with Tensor.from, Tensor.empty or Tensor.zeros.");
    super(handle);
  }

  static {
    describeTensor = (tensor) => tensor.#describe();
    wrapTensor = (handle) => new Tensor(handle);
    // Once a private field has shown V8 the object's shape, it folds the other two tests away.
    // The second keeps a proxy among the prototypes from being asked.
    mayNameItsStream = (tensor) =>
      tensor.#isRaw === undefined ||
      Object.getPrototypeOf(tensor) !== Tensor.prototype ||
      "__tvm_ffi_env_stream__" in tensor;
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
    if (isTypedArray(data) || !isForeignTensor(data))
      return new Tensor(tensorOver("Tensor.from", data, shape, dtype));
    if (tensorHandle(data).tag === Tag.Tensor) return (data as Tensor).view(data as Tensor);
    const { handle, isNew } = checking("Tensor.from", "parameter data", () => importTensor(data));
    const imported = new Tensor(handle);
    return isNew ? imported : imported.view(imported);
  }

  /** Contiguous, with no values set. `"cuda_host"` is pinned host memory. */
  static empty<const S extends Shape, D extends DType = DType, V extends DeviceType = "cpu">(
    shape: S,
    dtype: D | Exclude<DTypeLike, string>,
    device?: DeviceLike<V>,
  ): Tensor<D, S["length"], V> {
    return new Tensor(allocate("Tensor.empty", shape, dtype, device));
  }

  static zeros<const S extends Shape, D extends DType = DType, V extends DeviceType = "cpu">(
    shape: S,
    dtype: D | Exclude<DTypeLike, string>,
    device?: DeviceLike<V>,
  ): Tensor<D, S["length"], V> {
    return new Tensor(allocate("Tensor.zeros", shape, dtype, device, true));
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
    const tensor = new Tensor(builtins.fromPointer(data, shape, strides, dtype, device));
    tensor.#isRaw = true;
    return tensor as Tensor<D, S["length"], V>;
  }

  #describe(): TensorDescription {
    return (this.#description ??= readDescription(tensorHandle(this)));
  }

  #describeLive(): TensorDescription {
    const handle = tensorHandle(this);
    if (handle.isReleased) throw new TypeError("This Tensor has been disposed of.");
    if (handle.probe.length === 0 && !isBorrowed(handle))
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
    return this.#describe().size;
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
    const actual: unknown[] = [this.dtype, this.ndim, this.deviceType];
    return [dtype, rank, device].every(
      (wanted, index) => (wanted ?? actual[index]) === actual[index],
    );
  }

  /** Wraps a view of this tensor's memory. */
  #wrapView<T>(handle: Handle): T {
    handle.probe = tensorHandle(this).probe;
    const view = new Tensor(handle);
    view.#isRaw = this.#isRaw;
    return view as T;
  }

  /** Another layout of the same memory, which must lie inside this tensor's. `offset` counts elements. */
  view<const S extends Shape>(layout: {
    shape: S;
    strides?: Shape | undefined;
    offset?: number;
  }): Tensor<D, S["length"], V> {
    const { shape, strides, offset = 0 } = layout;
    return this.#wrapView(builtins.view(this, shape, strides, offset));
  }

  /** A view of a contiguous tensor. */
  reshape<const S extends Shape>(shape: S): Tensor<D, S["length"], V> {
    return this.#wrapView(builtins.reshape(this, shape));
  }

  /** A view of part of one axis. Indices work as in `Array.prototype.slice`. */
  slice(axis: number, start = 0, end = Infinity, step = 1): Tensor<D, R, V> {
    const last = end === Infinity ? 2n ** 62n : end;
    return this.#wrapView(builtins.slice(this, axis, start, last, step));
  }

  /** A view of one index of an axis, without that axis. */
  select(axis: number, index: number): Tensor<D, number, V> {
    return this.#wrapView(builtins.select(this, axis, index));
  }

  /** A view with two axes exchanged; by default the last two. */
  transpose(first = -2, second = -1): Tensor<D, R, V> {
    return this.#wrapView(builtins.transpose(this, first, second));
  }

  /** A contiguous copy on `device`, complete when this returns. */
  to<V2 extends DeviceType>(device: DeviceLike<V2>): Tensor<D, R, V2> {
    const copy = new Tensor<D, R, V2>(allocate("Tensor.to", this.shape, this.dtype, device));
    try {
      return copy.#copy("Tensor.to", this, true);
    } catch (error) {
      copy.dispose();
      throw error;
    }
  }

  /** As `to`, off the JS thread. */
  async toAsync<V2 extends DeviceType>(device: DeviceLike<V2>): Promise<Tensor<D, R, V2>> {
    const copy = new Tensor<D, R, V2>(allocate("Tensor.toAsync", this.shape, this.dtype, device));
    return copy.#copyAsync("Tensor.toAsync", this).catch((error: unknown) => {
      copy.dispose();
      throw error;
    });
  }

  clone(): Tensor<D, R, V> {
    return this.to(this.device);
  }

  /** A typed array is read in this tensor's shape and dtype. */
  #withSource<T>(label: string, source: CopySource, copy: (source: unknown) => T): T {
    if (!isTypedArray(source)) return copy(source);
    return disposing(new Tensor(tensorOver(label, source, this.shape, this.dtype)), copy);
  }

  #copy(label: string, source: CopySource, wait: boolean): this {
    this.#withSource(label, source, (tensor) => builtinsFor(label).copy(this, tensor, wait));
    return this;
  }

  async #copyAsync(label: string, source: CopySource): Promise<this> {
    const { copy } = builtinsFor(label);
    await this.#withSource(label, source, (tensor) => copy.async(this, tensor, true));
    return this;
  }

  /** Copies values of the same shape and dtype on the current stream, and waits for that. */
  copyFrom(source: CopySource): this {
    return this.#copy("Tensor.copyFrom", source, true);
  }

  /** As `copyFrom`, off the JS thread. */
  copyFromAsync(source: CopySource): Promise<this> {
    return this.#copyAsync("Tensor.copyFromAsync", source);
  }

  /** Queues the copy on the current stream, like a kernel. Both tensors live until it has run. */
  enqueueCopyFrom(source: CopySource): this {
    return this.#copy("Tensor.enqueueCopyFrom", source, false);
  }

  /** The packed bytes. They are shared, or copied, as for `toTypedArray`. */
  toBytes(): Uint8Array {
    const { shape, dtype, deviceType, data, isContiguous, byteSize } = this.#describeLive();
    const handle = tensorHandle(this);
    if (byteSize > 0 && isContiguous) {
      if (deviceType === "cuda_host" && handle.probe === USABLE && !this.#isRaw) {
        handle.put(word(TOP));
        attachBuffer(handle, native.getTensorBuffer(word(TOP)));
      }
      const { probe } = handle;
      if (hasBuffer(handle))
        return new Uint8Array(probe.buffer, Number(data - native.addressOf(probe)), byteSize);
    }
    const bytes = new Uint8Array(byteSize);
    const target = new Tensor(tensorOver("Tensor.toBytes", bytes, shape, dtype));
    disposing(target, () => target.#copy("Tensor.toBytes", this, true));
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
    tensorHandle(this).release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  override toString(): string {
    return tensorHandle(this).isReleased
      ? "Tensor(disposed)"
      : builtins.tensorText(tensorHandle(this));
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    const text = this.toString();
    if (this.#isRaw) return text;
    try {
      const source = isBorrowed(tensorHandle(this)) ? this.clone() : this;
      const corner = new Tensor(builtins.corner(source, PREVIEW_LENGTH));
      return `${text} ${disposing(corner, () => formatPreview(corner.toTypedArray(), this.size))}`;
    } catch {
      return text;
    }
  }
}
