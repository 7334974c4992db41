// Moves a tensor's bytes to and from a file in chunks, so that no second copy of it is held.
import { type DeviceLike, type DeviceType, type DType, Tensor, type TensorLike } from "../index.js";
import type { InputFile } from "./files.js";

export interface ReadOptions<V extends DeviceType = DeviceType> {
  /** Default: `"cpu"`. */
  device?: DeviceLike<V> | undefined;
}

/** An element type that a file format and DLPack share. */
export interface ElementType {
  dtype: DType;
  bits: number;
}

/** A tensor in a file, packed in row-major order. */
export interface StoredTensor extends ElementType {
  shape: readonly number[];
  position: number;
  /** Changes the byte order of whole elements in place. */
  swap?: ((bytes: Buffer) => void) | undefined;
}

/** A multiple of 8, so that chunks of sub-byte elements begin on a byte. */
const CHUNK_ELEMENTS = 2 ** 22;

export function isExtent(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

export function byteSizeOf(shape: readonly number[], bits: number): number {
  return shape.includes(0) ? 0 : shape.reduce((size, extent) => size * extent, bits) / 8;
}

/** Each chunk is a 1-D view that lasts until the next is asked for. */
function* chunksOf(contiguous: Tensor): Generator<Tensor> {
  const flat = contiguous.reshape([contiguous.size]);
  try {
    for (let start = 0; start < flat.size; start += CHUNK_ELEMENTS) {
      const chunk = flat.slice(0, start, start + CHUNK_ELEMENTS);
      try {
        yield chunk;
      } finally {
        chunk.dispose();
      }
    }
  } finally {
    flat.dispose();
  }
}

export async function readTensor(
  file: InputFile,
  { shape, dtype, bits, position, swap }: StoredTensor,
  device: DeviceLike = "cpu",
): Promise<Tensor> {
  const tensor = Tensor.empty(shape, dtype, device);
  let staging: Tensor | undefined;
  try {
    for (const chunk of chunksOf(tensor)) {
      if (tensor.deviceType !== "cpu" && staging?.size !== chunk.size) {
        staging?.dispose();
        staging = Tensor.empty(chunk.shape, dtype);
      }
      const { buffer, byteOffset, byteLength } = (staging ?? chunk).toBytes();
      const bytes = Buffer.from(buffer, byteOffset, byteLength);
      await file.readInto(bytes, position);
      swap?.(bytes);
      if (staging) await chunk.copyFromAsync(staging);
      position += byteSizeOf(chunk.shape, bits);
    }
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  } finally {
    staging?.dispose();
  }
}

/** A header, and then each tensor's packed bytes. A chunk lasts until the next is asked for. */
export async function* fileChunks(
  header: Uint8Array,
  tensors: readonly Tensor[],
): AsyncGenerator<Uint8Array> {
  yield header;
  for (const tensor of tensors) {
    const packed = tensor.isContiguous ? tensor : await tensor.toAsync("cpu");
    try {
      for (const chunk of chunksOf(packed)) {
        const onHost = await chunk.toAsync("cpu");
        try {
          const { buffer, byteOffset, byteLength } = onHost.toBytes();
          yield new Uint8Array(buffer, byteOffset, byteLength);
        } finally {
          onHost.dispose();
        }
      }
    } finally {
      if (packed !== tensor) packed.dispose();
    }
  }
}

/** Runs `body` on references of its own, so that the caller may dispose of theirs meanwhile. */
export async function withTensors(
  values: Iterable<TensorLike>,
  body: (tensors: Tensor[]) => Promise<void>,
): Promise<void> {
  const tensors: Tensor[] = [];
  try {
    for (const value of values) tensors.push(Tensor.from(value as Tensor));
    await body(tensors);
  } finally {
    for (const tensor of tensors) tensor.dispose();
  }
}
