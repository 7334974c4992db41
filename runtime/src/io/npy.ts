// NumPy's .npy format, versions 1 to 3: a Python dict literal, and then the elements.
import type { DeviceType, DType, Tensor, TensorLike } from "../index.js";
import { InputFile, pathOf, replaceFiles } from "./files.js";
import {
  byteSizeOf,
  fileChunks,
  isExtent,
  type ReadOptions,
  readTensor,
  type StoredTensor,
  withTensors,
} from "./tensor-data.js";

const MAGIC = "\x93NUMPY";
const ALIGNMENT = 64;
const LARGEST_HEADER = 2 ** 20;

/** By NumPy's kind and size in bytes. */
const DTYPES = new Map<string, DType>([
  ["b1", "bool"],
  ["i1", "int8"],
  ["i2", "int16"],
  ["i4", "int32"],
  ["i8", "int64"],
  ["u1", "uint8"],
  ["u2", "uint16"],
  ["u4", "uint32"],
  ["u8", "uint64"],
  ["f2", "float16"],
  ["f4", "float32"],
  ["f8", "float64"],
  ["c8", "complex64"],
  ["c16", "complex128"],
]);

/** By the size of a number in bytes. */
const SWAPS = new Map<number, StoredTensor["swap"]>([
  [2, (bytes) => bytes.swap16()],
  [4, (bytes) => bytes.swap32()],
  [8, (bytes) => bytes.swap64()],
]);

async function readHeaderText(file: InputFile): Promise<{ text: string; end: number }> {
  const magic = await file.read(0, Math.min(file.size, MAGIC.length));
  if (magic.toString("latin1") !== MAGIC) throw await file.formatError("an .npy file");
  const version = (await file.read(MAGIC.length, 2)).readUInt8();
  if (version < 1 || version > 3) throw file.error(`version ${version} of .npy is not known`);
  const width = version === 1 ? 2 : 4;
  const length = (await file.read(MAGIC.length + 2, width)).readUIntLE(0, width);
  if (length > LARGEST_HEADER) throw file.error(`its header claims ${length} bytes`);
  const start = MAGIC.length + 2 + width;
  return { text: (await file.read(start, length)).toString(), end: start + length };
}

async function readHeader(file: InputFile): Promise<StoredTensor & { isFortranOrder: boolean }> {
  const { text, end } = await readHeaderText(file);
  const field = (key: string, pattern: RegExp): string => {
    const value = new RegExp(`['"]${key}['"]\\s*:\\s*${pattern.source}`).exec(text)?.[1];
    if (value === undefined) throw file.error(`its header has no valid ${key}`);
    return value;
  };
  const description = field("descr", /(\[|['"][^'"]*['"])/);
  if (description === "[") throw file.error("a structured array is not a tensor");
  const code = description.replace(/^.[<>|=]?|.$/g, "");
  const dtype = DTYPES.get(code);
  if (!dtype) throw file.error(`a tensor cannot hold the NumPy type ${description}`);
  // Python 2 wrote an L after each extent.
  const extents = field("shape", /\(((?:\s*\d+L?\s*,)*\s*(?:\d+L?\s*)?)\)/);
  const shape = extents.match(/\d+/g)?.map(Number) ?? [];
  if (!shape.every(isExtent)) throw file.error("its header has no valid shape");
  const isFortranOrder = field("fortran_order", /(True|False)\b/) === "True";

  const bytes = Number(code.slice(1));
  file.requireSize(end + byteSizeOf(shape, 8 * bytes));
  const numberBytes = code.startsWith("c") ? bytes / 2 : bytes;
  const swap = description[1] === ">" ? SWAPS.get(numberBytes) : undefined;
  return { dtype, bits: 8 * bytes, shape, position: end, swap, isFortranOrder };
}

/** Reads an .npy file of either byte order and either layout into a contiguous tensor. */
export async function readNpy<V extends DeviceType = "cpu">(
  path: string | URL,
  options?: ReadOptions<V>,
): Promise<Tensor<DType, number, NoInfer<V>>>;
export async function readNpy(
  path: string | URL,
  { device = "cpu" }: ReadOptions = {},
): Promise<Tensor> {
  const file = await InputFile.open(pathOf(path));
  try {
    const stored = await readHeader(file);
    if (!stored.isFortranOrder) return await readTensor(file, stored, device);
    const reversed = await readTensor(file, { ...stored, shape: stored.shape.toReversed() });
    const view = reversed.view({ shape: stored.shape, strides: reversed.strides.toReversed() });
    reversed.dispose();
    return await view.toAsync(device).finally(() => view.dispose());
  } finally {
    await file.close();
  }
}

function headerOf({ dtype, shape }: Tensor): Buffer {
  const code = [...DTYPES].find(([, known]) => known === dtype)?.[0];
  if (!code) {
    throw new TypeError(
      `writeNpy: NumPy has no ${dtype}. Convert the tensor with astype(), or use writeSafetensors.`,
    );
  }
  const order = code.slice(1) === "1" ? "|" : "<";
  const extents = shape.length === 1 ? `${shape[0]},` : shape.join(", ");
  const text = `${MAGIC}\x01\x00\x00\x00{'descr': '${order}${code}', 'fortran_order': False, 'shape': (${extents}), }`;
  const length = Math.ceil((text.length + 1) / ALIGNMENT) * ALIGNMENT;
  const header = Buffer.from(`${text.padEnd(length - 1)}\n`, "latin1");
  header.writeUInt16LE(length - MAGIC.length - 4, MAGIC.length + 2);
  return header;
}

/** Writes a tensor from any device. If that fails, an earlier file there is as it was. */
export async function writeNpy(location: string | URL, tensor: TensorLike): Promise<void> {
  const path = pathOf(location);
  await withTensors([tensor], (tensors) =>
    replaceFiles(tensors.map((only) => ({ path, chunks: fileChunks(headerOf(only), [only]) }))),
  );
}
