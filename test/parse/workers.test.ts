import { execFileSync, spawn } from "node:child_process";
import { closeSync, constants, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findLibclang } from "../../generator/toolchain/index.js";
import { readEachSource } from "../../generator/frontend/cpp/parse/index.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { childEnvironment } from "../support/processes.js";
import { C_API, exporting, project } from "./project.js";

afterEach(() => vi.unstubAllEnvs());

const between = (text) =>
  project({ "a.cc": C_API + exporting("a"), "bad.cc": text, "c.cc": C_API + exporting("c") });

async function expectOnlyError({ read, path }, code, message) {
  const { names, diagnostics } = await read();
  expect(names).toEqual(["a", "c"]);
  expect(diagnostics).toMatchObject([
    { severity: "error", code, message: expect.stringMatching(message) },
  ]);
  expect(JSON.stringify(diagnostics)).toContain(path("bad.cc"));
}

test.each([
  ["that libclang catches", "#pragma clang __debug parser_crash\n"],
  ["that ends the process", `bool b = ${"!".repeat(500_000)}true;\n`],
])("a crash %s names the file and loses nothing else", async (_, text) => {
  await expectOnlyError(between(text), "parser-crash", /crashed/);
});

test.each(["-std=c++99", "-target no-such-machine"])(
  "a flag that libclang rejects is named: %s",
  async (flag) => {
    const { diagnostics } = await between("").read({ flags: ["-DFINE", ...flag.split(" ")] });
    expect(diagnostics[0]).toMatchObject({
      code: "refused-flags",
      message: `libclang rejects these flags: ${flag}`,
    });
  },
);

test("a hang ends at the time limit", async () => {
  vi.stubEnv("FFI_GEN_MAX_PARSE_SECONDS", "5");
  const sources = between('#include "pipe"\n');
  execFileSync("mkfifo", [sources.path("pipe")]);
  await expectOnlyError(sources, "parse-time-limit", /limit of 5 seconds/);
});

test("a parse that keeps growing ends at the memory limit", async () => {
  vi.stubEnv("FFI_GEN_MAX_PARSE_MIB", "400");
  const doubling = Array.from({ length: 40 }, (_, n) => `#define M${n + 1} M${n}, M${n}\n`).join(
    "",
  );
  await expectOnlyError(
    between(`#define M0 0\n${doubling}int all[] = {M40};\n`),
    "parse-memory-limit",
    /limit of 400 MiB/,
  );
});

test("a source over the size limit is rejected", async () => {
  vi.stubEnv("FFI_GEN_MAX_SOURCE_MIB", "1");
  await expectOnlyError(between(" ".repeat(2 ** 20 + 1)), "source-size-limit", /limit of 1 MiB/);
  vi.stubEnv("FFI_GEN_MAX_SOURCE_MIB", "much");
  await expect(between("").read()).rejects.toThrow(/FFI_GEN_MAX_SOURCE_MIB is "much"/);
});

test("a source in UTF-16 is an error that names the encoding", async () => {
  const sources = between(Buffer.from(`\uFEFF${C_API}${exporting("wide")}`, "utf16le"));
  await expectOnlyError(sources, "compiler-error", /UTF-16/);
});

test("a libclang that cannot be opened is one error, with the remedy", async () => {
  const { read, write, path } = between("");
  const { version } = findLibclang();
  write({ [`libclang.so.${version}`]: "text", [`clang/${version}/include/stddef.h`]: "" });
  vi.stubEnv("FFI_GEN_LIBCLANG", path("."));
  await expect(read()).rejects.toThrow(/cannot use .* as libclang.*FFI_GEN_LIBCLANG/s);
});

test("a worker that is inside libclang dies with its parent", async () => {
  const { path, options } = between('#include "pipe"\n');
  execFileSync("mkfifo", [path("pipe")]);
  const script = `import(${JSON.stringify(join(PROJECT_ROOT, "dist/frontend/cpp/parse/index.js"))})
    .then(({ readSources }) => readSources([${JSON.stringify(path("bad.cc"))}], ${JSON.stringify(options)}))`;
  const parent = spawn(process.execPath, ["-e", script], { env: childEnvironment() });
  // This succeeds once clang has opened the other end, and keeps it waiting for text.
  const pipe = await vi.waitFor(
    () => openSync(path("pipe"), constants.O_WRONLY | constants.O_NONBLOCK),
    60_000,
  );
  const worker = execFileSync("ps", ["-o", "pid=", "--ppid", String(parent.pid)], {
    encoding: "utf8",
  }).trim();
  const isRunning = () => {
    try {
      return !/^State:\s+Z/m.test(readFileSync(`/proc/${worker}/status`, "utf8"));
    } catch {
      return false;
    }
  };
  expect(isRunning()).toBe(true);
  parent.kill("SIGKILL");
  await vi.waitFor(() => expect(isRunning()).toBe(false), 30_000);
  closeSync(pipe);
});

test("reports progress, and gives the same result for any number of jobs", async () => {
  const { read } = between(
    Buffer.from(`\xEF\xBB\xBF${C_API}// é\r\n${exporting("wide")}`, "latin1"),
  );
  const onProgress = vi.fn();
  const one = await read({ cache: false, onProgress });
  expect(one.names).toEqual(["a", "c", "wide"]);
  expect(onProgress.mock.calls.map(([done, total]) => `${done}/${total}`)).toEqual([
    "1/3",
    "2/3",
    "3/3",
  ]);
  expect((await read({ cache: false, jobs: 3 })).fingerprint).toBe(one.fingerprint);
});

test("files that are libraries of their own may export one name", async () => {
  const { path, options } = between(C_API + exporting("a"));
  const results = await readEachSource([path("a.cc"), path("bad.cc"), path("gone.cc")], options);
  expect(
    [...results.values()].map(({ bindings, diagnostics }) => [
      bindings.functions.length,
      diagnostics[0]?.code,
    ]),
  ).toEqual([
    [1, undefined],
    [1, undefined],
    [0, "unreadable-source"],
  ]);
});
