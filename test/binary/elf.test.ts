import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readSharedLibrary } from "../../generator/frontend/binary/elf.js";
import { InputError } from "../../generator/model/diagnostic.js";
import { temporaryFolder } from "../support/folders.js";
import { tvmFfiRoot } from "../support/paths.js";
import { oddLibrary } from "./libraries.js";

const folder = temporaryFolder({
  "two.c": "int used(void); int data; int one(void) { return used(); } void two(void) {}\n",
  "text.so": "INPUT(libother.so)\n",
  "empty.so": "",
});

function build(name: string, ...flags: string[]) {
  execFileSync("cc", ["-fPIC", "two.c", "-o", name, ...flags], { cwd: folder });
  return join(folder, name);
}

function readBytes(bytes: Uint8Array) {
  writeFileSync(join(folder, "changed.so"), bytes);
  return readSharedLibrary(join(folder, "changed.so"));
}

test("lists the functions that nm lists", () => {
  const library = join(tvmFfiRoot(), "lib/libtvm_ffi.so");
  const listed = execFileSync("nm", ["-D", "--defined-only", library], { encoding: "utf8" });
  const expected = [...listed.matchAll(/^\w+ [TWi] ([^@\n]+)/gm)].map((match) => match[1]);
  const { soname, functions } = readSharedLibrary(library);
  expect(soname).toBe("libtvm_ffi.so");
  expect(functions).toContain("TVMFFIFunctionCall");
  expect(functions.sort()).toEqual(expected.sort());
});

test.each(["sysv", "gnu"])("reads a %s hash table, and leaves out data and imports", (style) => {
  const library = build(`${style}.so`, "-shared", `-Wl,--hash-style=${style}`);
  expect(readSharedLibrary(library).functions.sort()).toEqual(["one", "two"]);
});

test("needs no section headers", () => {
  const bytes = readFileSync(build("stripped.so", "-shared"));
  const withoutSections = bytes.subarray(0, Number(bytes.readBigUInt64LE(40))).fill(0, 58, 64);
  expect(readBytes(withoutSections).functions.sort()).toEqual(["one", "two"]);
});

describe("rejects", () => {
  test.each([
    ["missing.so", /cannot read the library .*missing\.so.*no such file/],
    [".", /cannot read the library .*directory/],
    ["text.so", /not an ELF file/],
    ["empty.so", /not an ELF file/],
  ])("%s", (name, message) => {
    expect(() => readSharedLibrary(join(folder, name))).toThrow(message);
  });

  test("an object file", () => {
    expect(() => readSharedLibrary(build("two.o", "-c"))).toThrow(/not linked with -shared/);
  });

  test("a library that is truncated", () => {
    const bytes = readFileSync(build("whole.so", "-shared"));
    expect(() => readBytes(bytes.subarray(0, 5000))).toThrow(/truncated/);
  });
});

test("a damaged library is read or rejected, and nothing else is thrown", () => {
  const original = readFileSync(oddLibrary("STRANGE_METADATA"));
  // The headers and symbol tables lie at the start; the dynamic section lies further on.
  const place = fc.oneof(fc.nat(2047), fc.nat(original.length - 1));
  const edits = fc.array(fc.tuple(place, fc.nat(255)), { minLength: 1, maxLength: 40 });
  const length = fc.option(fc.nat(original.length), { nil: undefined, freq: 2 });
  const outcomes = new Set<string>();
  const property = fc.property(edits, length, (changes, cut) => {
    const bytes = Buffer.from(original);
    for (const [at, value] of changes) bytes[at] = value;
    try {
      readBytes(bytes.subarray(0, cut));
      outcomes.add("read");
    } catch (error) {
      expect(error).toBeInstanceOf(InputError);
      outcomes.add("rejected");
    }
  });
  fc.assert(property, { seed: 20_260_101, numRuns: 3000 });
  expect([...outcomes].sort()).toEqual(["read", "rejected"]);
});
