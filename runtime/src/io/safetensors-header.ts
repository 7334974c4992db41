// The header of a safetensors file: its length in 8 bytes, and then JSON.
import type { Tensor } from "../index.js";
import type { InputFile } from "./files.js";
import { byteSizeOf, type ElementType, isExtent, type StoredTensor } from "./tensor-data.js";

const METADATA = "__metadata__";
const LENGTH_BYTES = 8;
/** The format's own limit. */
const LARGEST_HEADER = 100_000_000;

const TYPES = new Map<unknown, ElementType>([
  ["BOOL", { dtype: "bool", bits: 8 }],
  ["U8", { dtype: "uint8", bits: 8 }],
  ["U16", { dtype: "uint16", bits: 16 }],
  ["U32", { dtype: "uint32", bits: 32 }],
  ["U64", { dtype: "uint64", bits: 64 }],
  ["I8", { dtype: "int8", bits: 8 }],
  ["I16", { dtype: "int16", bits: 16 }],
  ["I32", { dtype: "int32", bits: 32 }],
  ["I64", { dtype: "int64", bits: 64 }],
  ["F4", { dtype: "float4_e2m1fn", bits: 4 }],
  ["F6_E2M3", { dtype: "float6_e2m3fn", bits: 6 }],
  ["F6_E3M2", { dtype: "float6_e3m2fn", bits: 6 }],
  ["F8_E4M3", { dtype: "float8_e4m3fn", bits: 8 }],
  ["F8_E4M3FNUZ", { dtype: "float8_e4m3fnuz", bits: 8 }],
  ["F8_E5M2", { dtype: "float8_e5m2", bits: 8 }],
  ["F8_E5M2FNUZ", { dtype: "float8_e5m2fnuz", bits: 8 }],
  ["F8_E8M0", { dtype: "float8_e8m0fnu", bits: 8 }],
  ["F16", { dtype: "float16", bits: 16 }],
  ["BF16", { dtype: "bfloat16", bits: 16 }],
  ["F32", { dtype: "float32", bits: 32 }],
  ["F64", { dtype: "float64", bits: 64 }],
  ["C64", { dtype: "complex64", bits: 64 }],
]);

export interface Entry extends StoredTensor {
  name: string;
  byteSize: number;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export async function readJson(file: InputFile, start: number, length: number): Promise<unknown> {
  const bytes = await file.read(start, length);
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw file.error(`its JSON is not valid (${(error as Error).message})`);
  }
}

function toEntry(file: InputFile, name: string, fields: unknown, dataStart: number): Entry {
  const invalid = (problem: string): Error =>
    file.error(`tensor ${JSON.stringify(name)} ${problem}`);
  const { dtype, shape, data_offsets: offsets } = isRecord(fields) ? fields : ({} as never);
  const type = TYPES.get(dtype);
  if (!type) throw invalid(`has the unknown dtype ${JSON.stringify(dtype)}`);
  if (!Array.isArray(shape) || !shape.every(isExtent)) throw invalid("has no valid shape");
  const [begin, end]: unknown[] = Array.isArray(offsets) && offsets.length === 2 ? offsets : [];
  if (!isExtent(begin) || !isExtent(end)) throw invalid("has no valid data_offsets");
  const byteSize = byteSizeOf(shape, type.bits);
  if (end - begin !== byteSize) {
    throw invalid(
      `has ${end - begin} bytes, but ${type.dtype} [${shape.join(", ")}] takes ${byteSize}`,
    );
  }
  return { name, ...type, shape, position: dataStart + begin, byteSize };
}

/** The file's tensors in the order of their data, which they must cover with no gap or overlap. */
export async function readEntries(file: InputFile): Promise<Entry[]> {
  const length =
    file.size < LENGTH_BYTES ? 0n : (await file.read(0, LENGTH_BYTES)).readBigUInt64LE();
  if (length === 0n || length > LARGEST_HEADER) throw await file.formatError("a safetensors file");
  const header = await readJson(file, LENGTH_BYTES, Number(length));
  if (!isRecord(header)) throw file.error("its header is not a JSON object");
  const dataStart = LENGTH_BYTES + Number(length);
  const entries = Object.entries(header)
    .filter(([name]) => name !== METADATA)
    .map(([name, fields]) => toEntry(file, name, fields, dataStart))
    .sort((a, b) => a.position - b.position || a.byteSize - b.byteSize);
  let end = dataStart;
  for (const { name, position, byteSize } of entries) {
    if (position !== end) {
      const problem = position < end ? "overlaps the one before it" : "comes after a gap";
      throw file.error(`tensor ${JSON.stringify(name)} ${problem}`);
    }
    end += byteSize;
  }
  file.requireSize(end);
  return entries;
}

/** A tensor that the format can hold. */
export interface NamedTensor {
  name: string;
  tensor: Tensor;
  code: unknown;
  bits: number;
  byteSize: number;
}

export function toNamedTensor(name: unknown, tensor: Tensor): NamedTensor {
  const invalid = (problem: string): Error =>
    new TypeError(`writeSafetensors: tensor ${JSON.stringify(String(name))} ${problem}.`);
  if (typeof name !== "string" || name === METADATA || !name.isWellFormed())
    throw invalid("needs another name");
  const [code, type] = [...TYPES].find(([, { dtype }]) => dtype === tensor.dtype) ?? [];
  if (!type) throw invalid(`is ${tensor.dtype}, which safetensors lacks`);
  const byteSize = byteSizeOf(tensor.shape, type.bits);
  if (!Number.isInteger(byteSize)) throw invalid("does not end on a whole byte");
  return { name, tensor, code, bits: type.bits, byteSize };
}

export function headerOf(
  tensors: readonly NamedTensor[],
  metadata: Readonly<Record<string, string>> | undefined,
): Buffer {
  let end = 0;
  const entries = tensors.map(({ name, tensor, code, byteSize }) => [
    name,
    { dtype: code, shape: tensor.shape, data_offsets: [end, (end += byteSize)] },
  ]);
  const json = Buffer.from(JSON.stringify(Object.fromEntries([[METADATA, metadata], ...entries])));
  if (json.length > LARGEST_HEADER)
    throw new RangeError(`writeSafetensors: the header exceeds ${LARGEST_HEADER} bytes.`);
  // Padded with spaces, so that the data is aligned for readers that map the file.
  const header = Buffer.alloc(LENGTH_BYTES + Math.ceil(json.length / 8) * 8, " ");
  header.writeBigUInt64LE(BigInt(header.length - LENGTH_BYTES));
  json.copy(header, LENGTH_BYTES);
  return header;
}
