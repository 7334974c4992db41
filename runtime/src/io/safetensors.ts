// Checkpoints in the safetensors format: one file, or shards with a Hugging Face index.
import { readdir, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join } from "node:path";
import { types } from "node:util";
import { type DeviceType, type DType, Tensor, type TensorLike } from "../index.js";
import { InputFile, type OutputFile, pathOf, replaceFiles, unreadable } from "./files.js";
import {
  type Entry,
  headerOf,
  isRecord,
  type NamedTensor,
  readEntries,
  readJson,
  toNamedTensor,
} from "./safetensors-header.js";
import { fileChunks, type ReadOptions, readTensor, withTensors } from "./tensor-data.js";

const EXTENSION = ".safetensors";
const INDEX_EXTENSION = `${EXTENSION}.index.json`;
const DEFAULT_SHARD_BYTES = 5e9;

export interface SafetensorsOptions {
  /** Text for the header, such as `{ format: "pt" }`. */
  metadata?: Readonly<Record<string, string>> | undefined;
  /** For a path that ends in `.safetensors.index.json`. Default: 5 GB. */
  maxShardBytes?: number | undefined;
}

async function checkpointIn(folder: string): Promise<string> {
  const names = (await readdir(folder)).sort();
  const preferences = [
    names.filter((name) => name === `model${EXTENSION}`),
    names.filter((name) => name.endsWith(INDEX_EXTENSION)),
    names.filter((name) => name.endsWith(EXTENSION)),
  ];
  const [first, ...others] = preferences.find(({ length }) => length > 0) ?? [];
  if (!first) throw unreadable(folder, `it holds no ${EXTENSION} file`);
  if (others.length > 0) throw unreadable(folder, `name one of ${[first, ...others].join(", ")}`);
  return join(folder, first);
}

/** The path of each tensor's shard. */
async function readIndex(file: InputFile): Promise<Map<string, string>> {
  const index = await readJson(file, 0, file.size);
  const shards = isRecord(index) && index["weight_map"];
  if (!isRecord(shards)) throw file.error("it has no weight_map");
  return new Map(
    Object.entries(shards).map(([name, shard]) => {
      if (typeof shard !== "string" || isAbsolute(shard) || shard.split("/").includes(".."))
        throw file.error(`the shard ${JSON.stringify(shard)} is not a file in its folder`);
      return [name, join(dirname(file.path), shard)];
    }),
  );
}

/** Checks every header, so that a bad shard is found before any data is read. */
async function locateTensors(
  path: string,
  open: (path: string) => Promise<InputFile>,
): Promise<Map<string, { file: InputFile; entry: Entry }>> {
  const index = path.endsWith(".json") ? await readIndex(await open(path)) : undefined;
  const located = new Map<string, { file: InputFile; entry: Entry }>();
  for (const shard of new Set(index?.values() ?? [path])) {
    const file = await open(shard);
    for (const entry of await readEntries(file)) {
      const other = located.get(entry.name)?.file.path;
      if (other) throw file.error(`tensor ${JSON.stringify(entry.name)} is in ${other} too`);
      located.set(entry.name, { file, entry });
    }
  }
  for (const [name, shard] of index ?? []) {
    if (located.get(name)?.file.path !== shard)
      throw unreadable(path, `it lists tensor ${JSON.stringify(name)}, which ${shard} lacks`);
  }
  return located;
}

/** Reads a file, the shards of an index, or the checkpoint in a folder. */
export async function readSafetensors<V extends DeviceType = "cpu">(
  path: string | URL,
  options?: ReadOptions<V>,
): Promise<Map<string, Tensor<DType, number, NoInfer<V>>>>;
export async function readSafetensors(
  location: string | URL,
  { device }: ReadOptions = {},
): Promise<Map<string, Tensor>> {
  const path = pathOf(location);
  const files: InputFile[] = [];
  const open = async (name: string): Promise<InputFile> => {
    const file = await InputFile.open(name);
    files.push(file);
    return file;
  };
  const tensors = new Map<string, Tensor>();
  try {
    const checkpoint = (await stat(path)).isDirectory() ? await checkpointIn(path) : path;
    for (const [name, { file, entry }] of await locateTensors(checkpoint, open))
      tensors.set(name, await readTensor(file, entry, device));
    return tensors;
  } catch (error) {
    for (const tensor of tensors.values()) tensor.dispose();
    throw error;
  } finally {
    await Promise.all(files.map((file) => file.close()));
  }
}

function singleFile(path: string, tensors: NamedTensor[], options: SafetensorsOptions): OutputFile {
  // Widest first, so that each tensor is aligned for its elements.
  const sorted = tensors.toSorted((a, b) => b.bits - a.bits);
  const data = sorted.map(({ tensor }) => tensor);
  return { path, chunks: fileChunks(headerOf(sorted, options.metadata), data) };
}

function splitIntoShards(tensors: NamedTensor[], maxBytes: number): NamedTensor[][] {
  const shards: NamedTensor[][] = [];
  let filled = 0;
  for (const tensor of tensors) {
    const last = shards.at(-1);
    if (last && (filled += tensor.byteSize) <= maxBytes) {
      last.push(tensor);
    } else {
      shards.push([tensor]);
      filled = tensor.byteSize;
    }
  }
  return shards;
}

function shardedFiles(
  path: string,
  tensors: NamedTensor[],
  options: SafetensorsOptions,
): OutputFile[] {
  const shards = splitIntoShards(tensors, options.maxShardBytes ?? DEFAULT_SHARD_BYTES);
  const padded = (count: number): string => String(count).padStart(5, "0");
  const nameOf = (shard: number): string =>
    `${basename(path, INDEX_EXTENSION)}-${padded(shard + 1)}-of-${padded(shards.length)}${EXTENSION}`;
  const index = {
    metadata: { total_size: tensors.reduce((sum, { byteSize }) => sum + byteSize, 0) },
    weight_map: Object.fromEntries(
      shards.flatMap((shard, at) => shard.map(({ name }) => [name, nameOf(at)])),
    ),
  };
  return [
    ...shards.map((shard, at) => singleFile(join(dirname(path), nameOf(at)), shard, options)),
    { path, chunks: [Buffer.from(`${JSON.stringify(index, null, 2)}\n`)] },
  ];
}

/** A promise or an iterator has no keys, and would replace a checkpoint with an empty one. */
function isPlainObject(value: unknown): boolean {
  return Object.prototype.toString.call(value) === "[object Object]" && !(value instanceof Tensor);
}

/**
 * Writes tensors from any device; in shards if `path` ends in `.safetensors.index.json`. If that
 * fails, earlier files are as they were.
 */
export async function writeSafetensors(
  location: string | URL,
  tensors: ReadonlyMap<string, TensorLike> | Readonly<Record<string, TensorLike>>,
  options: SafetensorsOptions = {},
): Promise<void> {
  const path = pathOf(location);
  const isSharded = path.endsWith(INDEX_EXTENSION);
  const { metadata = {}, maxShardBytes } = options;
  if (!types.isMap(tensors) && !isPlainObject(tensors))
    throw new TypeError("writeSafetensors: the tensors must be a Map or an object of tensors.");
  if (!isPlainObject(metadata) || Object.values(metadata).some((each) => typeof each !== "string"))
    throw new TypeError("writeSafetensors: the metadata must be an object of strings.");
  if (maxShardBytes !== undefined && !(isSharded && maxShardBytes > 0)) {
    throw new RangeError(
      `writeSafetensors: maxShardBytes must be positive, and needs a path that ends in ${INDEX_EXTENSION}.`,
    );
  }
  const byName = new Map(types.isMap(tensors) ? tensors : Object.entries(tensors));
  const names = [...byName.keys()];
  await withTensors(byName.values() as Iterable<TensorLike>, (values) => {
    const named = values.map((tensor, index) => toNamedTensor(names[index], tensor));
    return replaceFiles(
      isSharded ? shardedFiles(path, named, options) : [singleFile(path, named, options)],
    );
  });
}
