import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { compileFixture } from "../support/compile.js";
import { temporaryFolder } from "../support/folders.js";
import { PROJECT_ROOT, tvmFfiRoot } from "../support/paths.js";
import { run } from "../support/processes.js";

const fixture = (name) => join(import.meta.dirname, "fixtures", name);
const loading = readFileSync(compileFixture(fixture("loading.cc"), { flags: ["-g"] }));
const plain = (name, ...flags) => compileFixture(fixture("exports.cc"), { name, flags });
const answering = (answer) => readFileSync(plain("exports", `-DANSWER=${answer}`));
const dependency = (crc32) => plain("dependency", "-DANSWER=0", `-DCRC32=${crc32}`);
const needsDependency = () =>
  readFileSync(
    plain(
      "user",
      "-DANSWER=crc32()",
      `-L${dirname(dependency(7))}`,
      "-ldependency",
      "-Wl,-rpath,$ORIGIN",
    ),
  );

/** Runs `body` in a new process, in a folder of `files`. */
async function inFolder(files, body) {
  const cwd = temporaryFolder(files);
  const script = `const fs = require("node:fs");
    const { Module, listGlobalFunctions } = require(${JSON.stringify(join(PROJECT_ROOT, "runtime/dist/index.js"))});
    const { defineSdk, t } = require(${JSON.stringify(join(PROJECT_ROOT, "runtime/dist/v1.js"))});
    const get = (file, name) => Module.load(file).getFunction(name);
    const show = (action) => {
      try { console.log(String(action())); }
      catch (error) { console.log(error.kind + ": " + error.message.replaceAll(process.cwd() + "/", "")); }
    };
    const open = (file) => show(() => Module.load(file) && "opened");
    ${body}`;
  const result = await run(process.execPath, ["-e", script], { cwd });
  return { ...result, cwd, lines: result.stdout.trimEnd().split("\n") };
}

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

describe("initialisers", () => {
  test("run once, with the process's std::cout and environment", async () => {
    const result = await inFolder(
      { "prints.so": loading },
      `Module.load("prints.so"); Module.load("./prints.so");`,
    );
    expect(result).toMatchObject({ status: 0, stdout: "initialised with 1\n", stderr: "" });
  });

  test("a name clash is a quiet LibraryError that gives the name", async () => {
    const names = ["function.so", "b/function.so", "function-twice.so", "class.so", "b/class.so"];
    const result = await inFolder(
      Object.fromEntries(names.map((name) => [name, loading])),
      `${JSON.stringify(names)}.forEach(open);
      show(() => listGlobalFunctions().filter((name) => name.startsWith("loading.")));`,
    );
    expect(result).toMatchObject({ status: 0, stderr: "" });
    expect(result.lines).toEqual(
      matching(
        "opened",
        /^LibraryError: Cannot open b\/function.so: .*loading\.function is already registered/,
        /^LibraryError: .*loading\.twice is already registered/,
        "opened",
        /^LibraryError: .*class loading\.Point is already registered/,
        /^loading\.function$/,
      ),
    );
  });

  test("an exception is a LibraryError each time, and leaves the loader usable", async () => {
    const names = ["throws.so", "throws-text.so", "throws-int.so", "field-twice.so"];
    const result = await inFolder(
      { ...Object.fromEntries(names.map((name) => [name, loading])), "good.so": answering(1) },
      `["throws.so", ...${JSON.stringify(names)}].forEach(open);
      show(() => listGlobalFunctions().includes("loading.left_over"));
      const runtime = JSON.stringify(Object.keys(require.cache).find((file) => file.endsWith("index.js")));
      const { Worker } = require("node:worker_threads");
      new Worker("console.log(require(" + runtime + ").Module.load('good.so').kind)", { eval: true });`,
    );
    const thrown = /^LibraryError: Cannot open throws.so: a static initialiser threw: no licence/;
    expect(result).toMatchObject({ status: 0, stderr: "" });
    expect(result.lines).toEqual(
      matching(
        thrown,
        thrown,
        "threw: plain text",
        "not a std::exception",
        /LibraryError.*"x"/,
        "false",
        "library",
      ),
    );
  });
});

test("a file that cannot be loaded is a LibraryError that names the cause", async () => {
  const result = await inFolder(
    {
      "second.so": readFileSync(join(tvmFfiRoot(), "lib/libtvm_ffi.so")),
      "undefined.so": readFileSync(plain("exports", "-DUNDEFINED_SYMBOL")),
      "text.so": "not a library",
      "cut.so": loading.subarray(0, 20_000),
      "user.so": needsDependency(),
      "libdependency.so": readFileSync(dependency(7)).subarray(0, 5000),
    },
    `["second.so", "undefined.so", "text.so", "cut.so", "user.so", "none.so"].forEach(open);`,
  );
  expect(result).toMatchObject({ status: 0, stderr: "" });
  expect(result.lines).toEqual(
    matching(
      "second copy of libtvm_ffi",
      "undefined symbol: defined_nowhere",
      "LibraryError: Cannot open text.so",
      "cut.so: the file is truncated",
      "it needs libdependency.so, which is truncated",
      "there is no such file",
    ),
  );
});

test("a library gets its own and its dependencies' functions, not Node's or another SDK's", async () => {
  const result = await inFolder(
    {
      "own.so": readFileSync(plain("exports", "-DANSWER=crc32()", "-DCRC32=5")),
      "user.so": needsDependency(),
      "libdependency.so": readFileSync(dependency(7)),
      ...Object.fromEntries(
        [7, 8].flatMap((n) => [
          [`companion${n}.so`, readFileSync(dependency(n))],
          [`unlinked${n}.so`, readFileSync(plain("exports", "-DANSWER=crc32()"))],
        ]),
      ),
    },
    `for (const n of [7, 8]) {
      const sdk = defineSdk({ runtime: "0.1.0", url: process.cwd() + "/sdk.js" });
      show(sdk.library("k", ["companion" + n + ".so", "unlinked" + n + ".so"]).symbol("answer", () => t.fn({}, t.int32)));
    }
    show(get("own.so", "answer"));
    show(get("user.so", "answer"));`,
  );
  expect(result.lines).toEqual(["7", "8", "5", "7"]);
});

describe("a rebuilt file", () => {
  test("runs the new code with its own statics, and earlier functions keep the old", async () => {
    const result = await inFolder(
      { "k.so": answering(1), "2.so": answering(2), "3.so": answering(3) },
      `const old = get("k.so", "answer");
      for (const next of ["k.so", "2.so", "3.so"]) {
        fs.renameSync(next, "k.so");
        show(() => [get("k.so", "answer")(), get("k.so", "inline_static")(), old()]);
      }`,
    );
    expect(result).toMatchObject({ status: 0, lines: ["1,1,1", "2,2,1", "3,3,1"] });
  });

  test("that overwrites the loaded one in place does not crash the exit", async () => {
    const result = await inFolder(
      { "k.so": answering(1), "2.so": answering(2) },
      `open("k.so"); fs.copyFileSync("2.so", "k.so");`,
    );
    expect(result).toMatchObject({ status: 0, signal: null, lines: ["opened"] });
  });

  test("is an error that says why, where the new code cannot run", async () => {
    const result = await inFolder(
      {
        "function.so": loading,
        "next.so": loading,
        "user.so": needsDependency(),
        "libdependency.so": readFileSync(dependency(7)),
        "next-dependency.so": readFileSync(dependency(8)),
        "k.so": answering(1),
        "2.so": answering(2),
      },
      `const files = ["function.so", "user.so", "k.so"];
      files.forEach(Module.load);
      fs.renameSync("next.so", "function.so");
      open("function.so");
      fs.renameSync("next-dependency.so", "libdependency.so");
      open("user.so");
      fs.copyFileSync("2.so", "k.so");
      open("k.so");`,
    );
    expect(result.lines).toEqual(
      matching(
        /LibraryError: .*has been rebuilt.*loading\.function/,
        /LibraryError: .*needs libdependency.so, which has been rebuilt/,
        /LibraryError: .*k.so was overwritten in place/,
      ),
    );
    expect(result.status).toBe(0);
  });
});

describe("at exit", () => {
  test.each([
    { destructor: "plain", onStdin: false },
    { destructor: "plain", onStdin: true },
    { destructor: "crash", onStdin: false },
    { destructor: "hang", onStdin: false },
  ])("files are flushed beside a pending call: %o", async ({ destructor, onStdin }) => {
    const result = await inFolder(
      { "k.so": loading },
      `get("k.so", "log")("${destructor}");
      get("k.so", "block").async(() => void setTimeout(() => process.exit(3), 20), ${onStdin});`,
    );
    expect(result).toMatchObject({ status: 3, stderr: "" });
    for (const log of ["c.log", "cpp.log"])
      expect(readFileSync(join(result.cwd, log), "utf8")).toBe("line\n");
  });

  test.each(["", "process.exit(0)"])("a static can hold a typed array: %j", async (leave) => {
    const result = await inFolder(
      { "k.so": loading },
      `get("k.so", "keep")(new Float32Array(4)); ${leave}`,
    );
    expect(result).toMatchObject({ status: 0, stderr: "" });
  });
});

describe("a crash", () => {
  test.each([
    { way: "null", signal: "SIGSEGV", frame: /#0 k.so\S+ .*WriteToNull.* at .*loading.cc:\d+/ },
    { way: "thread", signal: "SIGSEGV", frame: /#0 .*WriteToNull/ },
    { way: "abort", signal: "SIGABRT", frame: /k.so\S+ .*Crash/ },
    { way: "trap", signal: process.arch === "arm64" ? "SIGTRAP" : "SIGILL", frame: /#0 .*Crash/ },
    { way: "overflow", signal: "SIGSEGV", frame: /#1 .*Recurse/ },
    { way: "jump", signal: "SIGSEGV", frame: /#0 .*Crash/ },
  ])("by $way is reported, and ends the process", async ({ way, signal, frame }) => {
    const result = await inFolder({ "k.so": loading }, `get("k.so", "crash")("${way}");`);
    expect(result.signal).toBe(signal);
    const place = way === "thread" ? "a library" : "crash";
    expect(result.stderr).toMatch(new RegExp(`ffi-gen: ${signal} .* in ${place}`));
    expect(result.stderr).toMatch(frame);
  });

  test("in an asynchronous call names the function", async () => {
    const result = await inFolder({ "k.so": loading }, `get("k.so", "crash").async("overflow");`);
    expect(result.signal).toBe("SIGSEGV");
    expect(result.stderr).toMatch(/ffi-gen: SIGSEGV .* in crash/);
  });

  test("in an initialiser names the file", async () => {
    const result = await inFolder({ "aborts.so": loading }, `open("aborts.so");`);
    expect(result.signal).toBe("SIGABRT");
    expect(result.stderr).toMatch(/SIGABRT \(abort\) in the initialisers of \S+aborts.so/);
  });

  test("outside native calls is left to Node", async () => {
    const result = await inFolder({ "k.so": loading }, `open("k.so"); process.abort();`);
    expect(result.signal).toBe("SIGABRT");
    expect(result.stderr).not.toContain("ffi-gen:");
  });
});
