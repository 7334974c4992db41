import { CONTENTS, contentsOf, SNAPSHOT } from "../core/contents.js";
import type { Device, DeviceLike, DeviceType } from "../core/device.js";
import type { DType, DTypeLike } from "../core/dtype.js";
import { checking } from "../core/errors.js";
import { Tag } from "../core/frame.js";
import { disposing, Handle, NO_HANDLE } from "../core/handle.js";
import { isBorrowed, setHandleReader, tensorHandle } from "./base.js";
import { isTypedArray } from "./buffers.js";
import { builtins, builtinsFor } from "./builtins.js";
import { allocate, checkDType, tensorOver, valuesToCopy } from "./create.js";
import { readDescription, type TensorDescription } from "./description.js";
import { importTensor, inheritStream, isForeignTensor } from "./foreign.js";
import { formatHeader, formatPreview, PREVIEW_LENGTH } from "./format.js";
import { writeBackMirror } from "./host-memory.js";
import { isNested } from "./nested.js";
import { jsonOf, snapshotOf } from "./plain-data.js";
import type {
  ArrayOf,
  DTypeOf,
  ForeignTensor,
  Shape,
  TensorFacts,
  TypedArray,
} from "./tensor-types.js";
import type {
  DTypeOfNested,
  NestedOf,
  NestedValues,
  RankOfNested,
  ValuesOf,
} from "./value-types.js";
import { bytesOf, convert, fromNested, memoryOf, nestedOf, valuesOf } from "./values.js";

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

// In the results of its methods, NoInfer stops the type that one is assigned to from deciding.
/** A DLPack tensor. Its type carries the dtype `D`, the rank `R` and the device type `V`, where known. */
export class Tensor<
  D extends DType = DType,
  R extends number = number,
  V extends DeviceType = DeviceType,
> {
  readonly #handle: Handle;
  #description: TensorDescription | undefined;
  /** Whether the user gave its address, which may be invalid. */
  #isRaw = false;
  /** @internal */
  readonly [CONTENTS] = contentsOf(this);

  private constructor(handle: Handle) {
    if (!(handle instanceof Handle))
      throw new TypeError("Make a Tensor with Tensor.from, Tensor.empty or Tensor.zeros.");
    this.#handle = handle;
  }

  static {
    setHandleReader((value) => (#handle in value ? value.#handle : NO_HANDLE));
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
  ): Tensor<DTypeOf<A>, NoInfer<S["length"]>, "cpu">;
  /** Reads the array as `dtype`. A Float32Array is rounded into a copy for float16 and bfloat16. */
  static from<D extends DType, const S extends Shape = [number]>(
    data: TypedArray,
    shape: S | undefined,
    dtype: D,
  ): Tensor<NoInfer<D>, NoInfer<S["length"]>, "cpu">;
  /** Shares the memory of another library's tensor. */
  static from(foreign: ForeignTensor): Tensor;
  /** Copies nested arrays. Numbers become float32, bigints int64 and booleans bool. */
  static from<const T extends NestedValues>(
    values: T,
  ): Tensor<DTypeOfNested<T>, RankOfNested<T>, "cpu">;
  /** Copies nested arrays as `dtype`. A value that an integer dtype cannot hold is a RangeError. */
  static from<const T extends NestedValues, D extends DType>(
    values: T,
    dtype: D,
  ): Tensor<NoInfer<D>, RankOfNested<T>, "cpu">;
  static from(data: unknown, shapeOrDType?: unknown, dtype?: DType): object {
    if (isNested(data)) return new Tensor(fromNested(data, shapeOrDType, dtype));
    if (isTypedArray(data) || !isForeignTensor(data))
      return new Tensor(tensorOver("Tensor.from", data, shapeOrDType, dtype));
    if (tensorHandle(data).tag === Tag.Tensor) return (data as Tensor).view(data as Tensor);
    const { handle, isNew } = checking("Tensor.from", "parameter data", () => importTensor(data));
    const imported = inheritStream(new Tensor(handle), data);
    return isNew ? imported : imported.view(imported);
  }

  /** Contiguous, with no values set. `"cuda_host"` is pinned host memory. */
  static empty<const S extends Shape, D extends DType = DType, V extends DeviceType = "cpu">(
    shape: S,
    dtype: D | Exclude<DTypeLike, string>,
    device?: DeviceLike<V>,
  ): Tensor<NoInfer<D>, NoInfer<S["length"]>, NoInfer<V>> {
    return new Tensor(allocate("Tensor.empty", shape, dtype, device));
  }

  static zeros<const S extends Shape, D extends DType = DType, V extends DeviceType = "cpu">(
    shape: S,
    dtype: D | Exclude<DTypeLike, string>,
    device?: DeviceLike<V>,
  ): Tensor<NoInfer<D>, NoInfer<S["length"]>, NoInfer<V>> {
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
  }): Tensor<NoInfer<D>, NoInfer<S["length"]>, NoInfer<V>> {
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

  /** Whether this is a `readOnly()` view, or was imported with DLPack's read-only flag. */
  get isReadOnly(): boolean {
    return this.#describe().isReadOnly;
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
    return inheritStream(view, this) as T;
  }

  /** A view that streams share without waiting for each other. Kernels must not write to it. */
  readOnly(): Tensor<D, R, V> {
    return this.#wrapView(builtins.readOnly(this));
  }

  /** Another layout of the same memory, which must lie inside this tensor's. `offset` counts elements. */
  view<const S extends Shape>(layout: {
    shape: S;
    strides?: Shape | undefined;
    offset?: number;
  }): Tensor<NoInfer<D>, NoInfer<S["length"]>, NoInfer<V>> {
    const { shape, strides, offset = 0 } = layout;
    return this.#wrapView(builtins.view(this, shape, strides, offset));
  }

  /** A view of a contiguous tensor. One extent may be -1, which stands for what is left. */
  reshape<const S extends Shape>(shape: S): Tensor<NoInfer<D>, NoInfer<S["length"]>, NoInfer<V>> {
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
  to<V2 extends DeviceType>(device: DeviceLike<V2>): Tensor<NoInfer<D>, R, NoInfer<V2>> {
    const copy = new Tensor<D, R, V2>(allocate("Tensor.to", this.shape, this.dtype, device));
    try {
      return copy.#copy("Tensor.to", this, true);
    } catch (error) {
      copy.dispose();
      throw error;
    }
  }

  /** As `to`, off the JS thread. */
  async toAsync<V2 extends DeviceType>(
    device: DeviceLike<V2>,
  ): Promise<Tensor<NoInfer<D>, R, NoInfer<V2>>> {
    const copy = new Tensor<D, R, V2>(allocate("Tensor.toAsync", this.shape, this.dtype, device));
    return copy.#copyAsync("Tensor.toAsync", this).catch((error: unknown) => {
      copy.dispose();
      throw error;
    });
  }

  clone(): Tensor<D, R, V> {
    return this.to(this.device);
  }

  /**
   * A copy in another dtype, on the same device; the CPU does the conversion. Floats round to the
   * nearest. Integers drop the fraction, and a value outside their range is a RangeError.
   */
  astype<D2 extends DType>(
    dtype: D2 | Exclude<DTypeLike, string>,
  ): Tensor<NoInfer<D2>, R, NoInfer<V>> {
    const type = checkDType("Tensor.astype", dtype);
    const converted = new Tensor<D2, R, V>(convert(this, this.#describeLive(), type));
    return this.device === "cpu"
      ? converted
      : disposing(converted, () => converted.to(this.device));
  }

  /** A typed array is read in this tensor's shape. */
  #withSource<T>(label: string, source: CopySource, copy: (source: unknown) => T): T {
    if (!isTypedArray(source)) return copy(source);
    return disposing(new Tensor(valuesToCopy(label, source, this.shape, this.dtype)), copy);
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
    return bytesOf(this, this.#describeLive());
  }

  /**
   * The values, in row-major order: the memory itself where `asTypedArray` can give it, and
   * otherwise a copy. float16 and bfloat16 are converted to a Float32Array.
   */
  toTypedArray(): ValuesOf<D, V> {
    return valuesOf(this, this.#describeLive()) as ValuesOf<D, V>;
  }

  /** The memory itself, to write to. Throws unless it is contiguous, writable and on the host. */
  asTypedArray(): ArrayOf<D> {
    return memoryOf(this, this.#describeLive()) as ArrayOf<D>;
  }

  /** The values as nested arrays, or the one value of a 0-D tensor. */
  toArray(): NestedOf<D, R> {
    return nestedOf(this, this.#describeLive()) as NestedOf<D, R>;
  }

  /** @internal `TensorFacts` declares it, in a form that completion does not list. */
  __dlpack__(): bigint {
    this.#describeLive();
    return builtins.toDlpack(this);
  }

  /** Releases this reference now. Views, calls and queued work that use the memory keep it. */
  dispose(): void {
    const handle = tensorHandle(this);
    if (isBorrowed(handle)) writeBackMirror(handle);
    handle.release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    return tensorHandle(this).isReleased ? "Tensor(disposed)" : formatHeader(this.#describe());
  }

  /** `{ dtype, shape, device, values }`. A number that JSON cannot hold becomes a string. */
  toJSON(): unknown {
    return jsonOf(this as Tensor, this.#isRaw);
  }

  /** @internal */
  [SNAPSHOT](): unknown {
    return snapshotOf(this as Tensor, this.#isRaw);
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    const text = this.toString();
    if (this.#isRaw) return text;
    try {
      const source = isBorrowed(tensorHandle(this)) ? this.clone() : this;
      const corner = source.#wrapView<Tensor>(builtins.corner(source, PREVIEW_LENGTH));
      return `${text} ${disposing(corner, () => formatPreview(corner.toTypedArray(), this.size))}`;
    } catch {
      return text;
    }
  }
}
