// Runs the runtime's tests with an addon and a fixture that were built under the sanitizers.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../generator/toolchain/index.js";

interface Sanitizer {
  flags: string[];
  runtime: string;
  options: string;
  tests: string[];
}

const SANITIZERS: Record<string, Sanitizer> = {
  address: {
    // Node is built without the type information that the vptr check reads.
    flags: ["-fsanitize=address,undefined", "-fno-sanitize=vptr", "-fno-sanitize-recover=all"],
    runtime: "libasan.so",
    // Node leaks by design and owns SIGSEGV. Our own leaks show in liveNativeObjects().
    options: "detect_leaks=0:handle_segv=0:handle_sigbus=0:allocator_may_return_null=1",
    tests: ["test/runtime"],
  },
  thread: {
    flags: ["-fsanitize=thread"],
    runtime: "libtsan.so",
    options: `report_thread_leaks=0:suppressions=${join(PACKAGE_ROOT, "test/runtime/fixtures/races.supp")}`,
    tests: [
      "async",
      "callbacks",
      "inline-values",
      "mock-gpu",
      "streams",
      "lifetimes",
      "workers",
    ].map((name) => `test/runtime/${name}.test.ts`),
  },
};

function pathOf(library: string): string {
  return execFileSync("c++", [`-print-file-name=${library}`], { encoding: "utf8" }).trim();
}

function isClean(name: string, { flags, runtime, options, tests }: Sanitizer): boolean {
  const folder = join(PACKAGE_ROOT, "build/sanitizers", name);
  const [addon, reports] = [join(folder, "ffi_gen.node"), join(folder, "reports")];
  rmSync(reports, { recursive: true, force: true });
  mkdirSync(reports, { recursive: true });
  const script = join(PACKAGE_ROOT, "scripts/build-runtime.mjs");
  execFileSync(process.execPath, [script, "--addon", addon, "-O1", "-g1", ...flags], {
    stdio: "inherit",
  });
  const settings = `${options}:log_path=${join(reports, "report")}`;
  const env = {
    ...process.env,
    FFI_GEN_ADDON: addon,
    FFI_GEN_SANITIZER_FLAGS: ["-g1", ...flags].join(" "),
    // vitest.config.ts preloads these into the tests' processes alone. libstdc++ must be there
    // from the start, for the sanitizer to follow exceptions.
    FFI_GEN_SANITIZER_PRELOAD: [runtime, "libstdc++.so"].map(pathOf).join(":"),
    ASAN_OPTIONS: settings,
    UBSAN_OPTIONS: settings,
    TSAN_OPTIONS: settings,
  };
  const { status } = spawnSync("npx", ["vitest", "run", ...tests], {
    cwd: PACKAGE_ROOT,
    env,
    stdio: "inherit",
  });
  const logs = readdirSync(reports).map((log) => readFileSync(join(reports, log), "utf8"));
  // A test asks for more memory than there is, which is logged too.
  const found = logs.filter((log) => /SUMMARY|ERROR|runtime error/.test(log));
  for (const report of found) console.error(report);
  console.log(
    `${name}: tests ${status === 0 ? "passed" : "failed"}, ${found.length} processes with reports`,
  );
  return status === 0 && found.length === 0;
}

const wanted = process.argv.slice(2);
const chosen = Object.entries(SANITIZERS).filter(
  ([name]) => wanted.length === 0 || wanted.includes(name),
);
if (chosen.length === 0) throw new Error(`Name one of: ${Object.keys(SANITIZERS).join(", ")}`);
process.exitCode = chosen.map(([name, sanitizer]) => isClean(name, sanitizer)).every(Boolean)
  ? 0
  : 1;
