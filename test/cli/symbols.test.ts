import { expect, test } from "vitest";
import { temporaryProject } from "../support/folders.js";
import { ffiGen, runScript } from "../support/processes.js";

/** Exports an integer expression through the C API, which compiles in a moment. */
const exporting = (name: string, value: string) => `
  #include <tvm/ffi/c_api.h>
  extern "C" int __tvm_ffi_${name}(void*, const TVMFFIAny*, int, TVMFFIAny* result) {
    result->type_index = kTVMFFIInt;
    result->v_int64 = ${value};
    return 0;
  }
`;

test("each library gets the definitions that it would get in a C++ program", async () => {
  const kernel = (n: number) => `
    extern "C" unsigned crc32(unsigned, const char*, unsigned);
    extern int daylight;
    inline int& Tile() { static int size = ${n}000; return size; }
    template <class T> inline int offset = ${n}00;
    ${exporting("all", 'Tile() + offset<int> + daylight + crc32(0, "abc", 3)')}`;
  const counter = "inline int& Counter() { static int count = 0; return count; }\n";
  const cwd = temporaryProject({
    // Node exports the first name, and the C library the second.
    "own.cc":
      'extern "C" unsigned crc32(unsigned, const char*, unsigned) { return 7; }\nint daylight = 50;',
    "one.cc": kernel(1),
    "two.cc": kernel(2),
    "base.cc": `${counter}void Count() { Counter() += 5; }`,
    "app.cc": `${counter}void Count();\n${exporting("counted", "(Count(), Counter())")}`,
    "ffi-gen.config.json": JSON.stringify({
      out: "sdk",
      flags: ["-O0"],
      libraries: {
        one: { sources: ["one.cc", "own.cc"] },
        two: { sources: ["two.cc", "own.cc"] },
        app: { sources: "app.cc", lib: ["base/libbase.so", "build/libapp.so"] },
        base: { sources: "base.cc", lib: "base/libbase.so" },
      },
    }),
    "main.js": `import { one, two, app } from "./sdk/index.js";
      console.log([app.counted(), one.all(), two.all()].join());`,
  });
  expect(await ffiGen(["build"], { cwd })).toMatchObject({ status: 0, stderr: "" });
  expect(await runScript("main.js", [], { cwd })).toMatchObject({ stdout: "5,1157,2257\n" });
});

test("build compares the library with the sources, and with its own flags", async () => {
  const cwd = temporaryProject({
    "k.cc": `${exporting("kept", "1")}#ifdef FROM_BUILD${exporting("hidden", "2")}#endif\n`,
    "exports.map": "{ global: __tvm_ffi_kept; local: *; };",
    "ffi-gen.config.json": JSON.stringify({
      ...{ sources: "k.cc", lib: "libk.so", out: "sdk" },
      build: { hostFlags: ["-DFROM_BUILD"] },
    }),
  });
  const script = ["--", "-Wl,--version-script=exports.map"];
  expect(await ffiGen(["build", ...script], { cwd })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("export hidden is in the sources, but not in the library"),
  });
  expect((await ffiGen(["build"], { cwd })).status).toBe(0);
  expect((await ffiGen(["generate", "--check"], { cwd })).stdout).toContain("up to date");
  expect((await ffiGen(["inspect"], { cwd })).stdout).toContain("export hidden");
});

test("a library that cannot be opened on this machine is built, with a warning", async () => {
  const cwd = temporaryProject({
    "k.cc": `${exporting("one", "1")}static int ready = (__builtin_abort(), 1);`,
  });
  expect(await ffiGen(["build", "k.cc", "--out", "sdk"], { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("warning: the SDK is not verified"),
  });
});
