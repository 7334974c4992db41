import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Tensor } from "@ffi-gen/runtime";
import { readSafetensors, writeSafetensors } from "@ffi-gen/runtime/io";
import { describe, expect, test } from "vitest";
import { type Files, temporaryFolder } from "../support/folders.js";
import { python } from "./python.js";

const DTYPES =
  `bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64
  complex64 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu`.split(/\s+/);
const INDEX = "model.safetensors.index.json";

function summary(tensors: Map<string, Tensor>) {
  const describeOne = (tensor: Tensor) => [
    tensor.dtype,
    tensor.shape,
    Buffer.from(tensor.toBytes()).toString("hex"),
  ];
  return Object.fromEntries([...tensors].map(([name, tensor]) => [name, describeOne(tensor)]));
}

function fileOf(header: unknown, dataBytes: number): Buffer {
  const json = Buffer.from(typeof header === "string" ? header : JSON.stringify(header));
  const length = Buffer.from(new BigUint64Array([BigInt(json.length)]).buffer);
  return Buffer.concat([length, json, Buffer.alloc(dataBytes, 1)]);
}

const floats = (begin: number, end: number, shape: unknown = [(end - begin) / 4]) => ({
  dtype: "F32",
  shape,
  data_offsets: [begin, end],
});

test("agrees with the safetensors package in both directions, for every dtype", async () => {
  const folder = temporaryFolder();
  const expected = await python(
    folder,
    `
arrays = {f"{dtype} {shape}": (np.arange(int(np.prod(shape))) % 7 + 1).astype(dtype).reshape(shape)
  for dtype in ${JSON.stringify(DTYPES)} for shape in [[], [2, 0], [3, 5]]}
arrays.update({name: np.zeros(1, "int8") for name in ["__proto__", "", 'a"b\\n模型', "0"]})
st.save_file(arrays, "theirs.safetensors", {"format": "np"})
print(json.dumps({name: [a.dtype.name, a.shape, a.tobytes().hex()] for name, a in arrays.items()}))`,
  );
  const tensors = await readSafetensors(join(folder, "theirs.safetensors"));
  expect(tensors.size).toBe(3 * DTYPES.length + 4);
  expect(summary(tensors)).toEqual(expected);

  await writeSafetensors(join(folder, "ours.safetensors"), tensors, { metadata: { format: "pt" } });
  const verdict = await python(
    folder,
    `
read = lambda name: dict(safetensors.deserialize(open(name, "rb").read()))
print(json.dumps([read("ours.safetensors") == read("theirs.safetensors"), safetensors.safe_open("ours.safetensors", "np").metadata()]))`,
  );
  expect(verdict).toEqual([true, { format: "pt" }]);
});

test("sub-byte floats stay packed", async () => {
  const folder = temporaryFolder();
  const bytes = new Uint8Array([0x21, 0x43, 0x65]);
  const tensors = new Map<string, Tensor>([
    ["four", Tensor.from(bytes, [2, 3], "float4_e2m1fn")],
    ["six", Tensor.from(bytes, [4], "float6_e2m3fn")],
  ]);
  await writeSafetensors(join(folder, "x.safetensors"), tensors);
  expect(summary(await readSafetensors(folder))).toEqual(summary(tensors));
  const read = await python(
    folder,
    `print(json.dumps({name: [t["dtype"], t["shape"], t["data"].hex()] for name, t in safetensors.deserialize(open("x.safetensors", "rb").read())}))`,
  );
  expect(read).toEqual({ four: ["F4", [2, 3], "214365"], six: ["F6_E2M3", [4], "214365"] });
});

test("writes shards with an index, and reads them by the index or the folder", async () => {
  const folder = temporaryFolder();
  const matrix = Tensor.from(new Int32Array([1, 2, 3, 4, 5, 6]), [2, 3]);
  const tensors = { a: matrix.transpose(), b: new Float32Array([1]), c: new Float32Array([2]) };
  await writeSafetensors(join(folder, INDEX), tensors, { maxShardBytes: 8 });
  const shards = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"];
  expect(readdirSync(folder).sort()).toEqual([...shards, INDEX]);
  expect(JSON.parse(readFileSync(join(folder, INDEX), "utf8"))).toEqual({
    metadata: { total_size: 32 },
    weight_map: { a: shards[0], b: shards[1], c: shards[1] },
  });
  for (const path of [folder, join(folder, INDEX)]) {
    const read = [...(await readSafetensors(path))].map(([name, t]) => [name, ...t.toTypedArray()]);
    expect(read).toEqual([
      ["a", 1, 4, 2, 5, 3, 6],
      ["b", 1],
      ["c", 2],
    ]);
  }
});

test("a shard that cannot be written leaves every earlier file", async () => {
  const first = "model-00001-of-00002.safetensors";
  const folder = temporaryFolder({ [first]: "old", [INDEX]: "old" });
  mkdirSync(join(folder, "model-00002-of-00002.safetensors"));
  const tensors = { a: new Float32Array(1), b: new Float32Array(1) };
  await expect(
    writeSafetensors(join(folder, INDEX), tensors, { maxShardBytes: 4 }),
  ).rejects.toThrow("not a regular file");
  expect(readdirSync(folder)).toHaveLength(3);
  for (const name of [first, INDEX]) expect(readFileSync(join(folder, name), "utf8")).toBe("old");
});

test.each<[string, unknown]>([
  ["complex128, which safetensors lacks", { x: Tensor.zeros([1], "complex128") }],
  ["does not end on a whole byte", { x: Tensor.zeros([1], "float4_e2m1fn") }],
  ['"__metadata__" needs another name', { __metadata__: new Int8Array(1) }],
  ["must be a Map or an object of tensors", Tensor.zeros([1], "int8")],
  ["must be a Map or an object of tensors", new Float32Array(1)],
  ["must be a Map or an object of tensors", Promise.resolve(new Map([["x", new Int8Array(1)]]))],
  ["must be a Map or an object of tensors", new Map([["x", new Int8Array(1)]]).entries()],
])("writes nothing: %s", async (message, tensors) => {
  const folder = temporaryFolder();
  await expect(writeSafetensors(join(folder, "x"), tensors as never)).rejects.toThrow(message);
  expect(readdirSync(folder)).toEqual([]);
});

test("a path may be a file URL", async () => {
  const url = pathToFileURL(join(temporaryFolder(), "a b.safetensors"));
  await writeSafetensors(url, { x: new Int8Array([7]) });
  expect((await readSafetensors(url)).get("x")?.toArray()).toEqual([7]);
});

describe("a checkpoint that cannot be read", () => {
  const one = fileOf({ a: floats(0, 4) }, 4);
  const single = (content: string | Buffer): Files => ({ "model.safetensors": content });
  const sharded = (map: unknown): Files => ({
    [INDEX]: `\ufeff${JSON.stringify({ weight_map: map })}`,
    "1.safetensors": one,
    "2.safetensors": one,
  });

  test.each<[string, Files]>([
    ["it is empty", single("")],
    ["it is not a safetensors file", single("<html>Not found</html>")],
    ["Git LFS pointer", single("version https://git-lfs.github.com/spec/v1\n")],
    ["it is truncated", single(one.subarray(0, 20))],
    ["it is truncated", single(one.subarray(0, -1))],
    ["it is truncated", single(fileOf({ a: floats(0, 2 ** 40) }, 4))],
    ["data after the last tensor", single(fileOf({ a: floats(0, 4) }, 8))],
    ["JSON is not valid", single(fileOf("{", 0))],
    ["not a JSON object", single(fileOf([], 0))],
    ['"a" has the unknown dtype "F31"', single(fileOf({ a: { dtype: "F31" } }, 0))],
    ['"a" has no valid shape', single(fileOf({ a: floats(0, 4, [-1, -1]) }, 4))],
    ['"a" has no valid data_offsets', single(fileOf({ a: floats(-4, 0) }, 4))],
    ['"a" has 4 bytes, but float32 [2] takes 8', single(fileOf({ a: floats(0, 4, [2]) }, 4))],
    ['"b" overlaps', single(fileOf({ a: floats(0, 8), b: floats(4, 8) }, 8))],
    ['"a" comes after a gap', single(fileOf({ a: floats(4, 8) }, 8))],
    ["holds no .safetensors file", { "config.json": "{}" }],
    ["name one of 1.safetensors, 2.safetensors", { "1.safetensors": one, "2.safetensors": one }],
    ["it has no weight_map", sharded(undefined)],
    ['it lists tensor "b", which', sharded({ a: "1.safetensors", b: "1.safetensors" })],
    ["1.safetensors too", sharded({ a: "1.safetensors", b: "2.safetensors" })],
    ["3.safetensors", sharded({ a: "3.safetensors" })],
    ["not a file in its folder", sharded({ a: "../1.safetensors" })],
  ])("%s", async (message, files) => {
    await expect(readSafetensors(temporaryFolder(files))).rejects.toThrow(message);
  });
});
