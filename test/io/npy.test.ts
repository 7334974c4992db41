import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { liveNativeObjects, Tensor } from "@ffi-gen/runtime";
import { readNpy, writeNpy } from "@ffi-gen/runtime/io";
import { beforeAll, describe, expect, test } from "vitest";
import { temporaryFolder, temporaryProject, writeFiles } from "../support/folders.js";
import { run } from "../support/processes.js";
import { python } from "./python.js";

const DTYPES =
  "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128".split(
    " ",
  );
const SHAPES = [[], [0], [5], [2, 0, 3], [2, 3, 4]];

const folder = temporaryFolder();
let cases: { name: string; dtype: string; shape: number[]; hex: string }[];

beforeAll(async () => {
  cases = await python(
    folder,
    `
cases = []
for dtype in ${JSON.stringify(DTYPES)}:
  for shape in ${JSON.stringify(SHAPES)}:
    values = np.arange(int(np.prod(shape))) * 37 % 101 + 1
    array = (values % 2 if dtype == "bool" else values * (1 - 2j) if "complex" in dtype else values).astype(dtype).reshape(shape)
    for order in "<>":
      for layout in "CF":
        name = f"{len(cases)}.npy"
        with open(name, "wb") as file:
          np.lib.format.write_array(file, array.astype(array.dtype.newbyteorder(order), order=layout), (len(cases) % 3 + 1, 0))
        cases.append(dict(name=name, dtype=dtype, shape=shape, hex=array.tobytes().hex()))
np.save("chunks.npy", np.asfortranarray(np.arange(5_000_000, dtype=">i4").reshape(1000, 5000)))
np.save("text.npy", np.array(["a"]))
np.save("objects.npy", np.array([{}], dtype=object))
np.save("records.npy", np.zeros(1, dtype=[("descr", "<f4")]))
np.savez("archive.npz", x=np.zeros(1))
print(json.dumps(cases))`,
  );
});

test("reads every dtype, byte order, layout and version that NumPy writes", async () => {
  expect(cases).toHaveLength(DTYPES.length * SHAPES.length * 4);
  for (const { name, ...expected } of cases) {
    const tensor = await readNpy(join(folder, name));
    const hex = Buffer.from(tensor.toBytes()).toString("hex");
    expect({ dtype: tensor.dtype, shape: tensor.shape, hex }, name).toEqual(expected);
  }
});

test("NumPy reads what is written", async () => {
  const out = temporaryFolder();
  for (const { name } of cases) await writeNpy(join(out, name), await readNpy(join(folder, name)));
  const read = await python(
    out,
    `
arrays = {name: np.load(name) for name in ${JSON.stringify(cases.map(({ name }) => name))}}
print(json.dumps([dict(name=name, dtype=a.dtype.name, shape=a.shape, hex=a.tobytes().hex()) for name, a in arrays.items()]))`,
  );
  expect(read).toEqual(cases);
});

test("a tensor of several chunks, a strided view and a typed array keep their values", async () => {
  const out = temporaryFolder();
  const large = await readNpy(join(folder, "chunks.npy"));
  const written = writeNpy(join(out, "a.npy"), large.transpose());
  large.dispose();
  await written;
  await writeNpy(join(out, "b.npy"), new Float64Array([1.5, -2]));
  const read = await python(
    out,
    `print(json.dumps([np.array_equal(np.load("a.npy"), np.arange(5_000_000).reshape(1000, 5000).T), np.load("b.npy").tolist()]))`,
  );
  expect(read).toEqual([true, [1.5, -2]]);
});

describe("a file that cannot be read", () => {
  const good = () => readFileSync(join(folder, cases.at(-4)!.name));
  const edited = (from: string, to: string) =>
    Buffer.from(good().toString("latin1").replace(from, to), "latin1");

  test.each<[string, () => string | Uint8Array]>([
    ["it is empty", () => ""],
    ["it is not an .npy file", () => "1,2,3\n"],
    ["Git LFS pointer", () => "version https://git-lfs.github.com/spec/v1\n"],
    ["a zip archive", () => readFileSync(join(folder, "archive.npz"))],
    ["NumPy type '<U1'", () => readFileSync(join(folder, "text.npy"))],
    ["NumPy type '|O'", () => readFileSync(join(folder, "objects.npy"))],
    ["structured array", () => readFileSync(join(folder, "records.npy"))],
    ["data after the last tensor", () => Buffer.concat([good(), good()])],
    ["no valid shape", () => edited("(2, 3", "(2,-3")],
    ["no valid fortran_order", () => edited("False", "Maybe")],
    ["it is truncated", () => edited("(2, 3, 4), }          ", "(20000000000, 3, 4), }")],
  ])("%s", async (message, content) => {
    const path = join(temporaryFolder({ "x.npy": content() }), "x.npy");
    await expect(readNpy(path)).rejects.toThrow(`Cannot read ${path}: `);
    await expect(readNpy(path)).rejects.toThrow(message);
  });

  test("cut at any byte", async () => {
    const out = temporaryFolder();
    for (let length = 6; length < good().length; length += 5) {
      writeFiles(out, { "x.npy": good().subarray(0, length) });
      await expect(readNpy(join(out, "x.npy"))).rejects.toThrow("it is truncated");
    }
  });
});

test("a write follows a link, keeps the mode and leaks nothing", async () => {
  const out = temporaryFolder({ "real.npy": "old" });
  chmodSync(join(out, "real.npy"), 0o600);
  symlinkSync("real.npy", join(out, "link.npy"));
  const before = liveNativeObjects();
  await writeNpy(join(out, "link.npy"), new Int32Array([7]));
  const read = await readNpy(join(out, "real.npy"));
  expect([...read.toTypedArray()]).toEqual([7]);
  read.dispose();
  expect(liveNativeObjects()).toBeLessThanOrEqual(before);
  expect(lstatSync(join(out, "link.npy")).isSymbolicLink()).toBe(true);
  expect(statSync(join(out, "real.npy")).mode & 0o777).toBe(0o600);
});

test("a failed write leaves the earlier file, and no other", async () => {
  const out = temporaryProject({
    "data/x.npy": "old",
    "main.js": `import { writeNpy } from "@ffi-gen/runtime/io";
      await writeNpy("data/x.npy", new Float32Array(1000));`,
  });
  const half = Tensor.zeros([1], "bfloat16");
  await expect(writeNpy(join(out, "data/x.npy"), half)).rejects.toThrow("NumPy has no bfloat16");
  const limited = ["-c", `trap '' XFSZ; ulimit -f 1; exec "$0" main.js`, process.execPath];
  expect((await run("bash", limited, { cwd: out })).stderr).toContain("EFBIG");
  expect(readdirSync(join(out, "data"))).toEqual(["x.npy"]);
  expect(readFileSync(join(out, "data/x.npy"), "utf8")).toBe("old");
});
