import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

// Suites that need a GPU or minutes of installing run only under their own mode: `--mode gpu`.
const SEPARATE_SUITES = ["gpu", "install", "soak"];

// Set by scripts/sanitizers.ts. The tests' own processes inherit this; vitest does not need it.
const preload = process.env["FFI_GEN_SANITIZER_PRELOAD"];
if (preload) process.env["LD_PRELOAD"] = preload;

export default defineConfig(({ mode }) => {
  const separate = SEPARATE_SUITES.includes(mode);
  return {
    test: {
      include: [separate ? `test/${mode}/**/*.test.ts` : "test/**/*.test.ts"],
      exclude: [
        "**/node_modules/**",
        "**/fixtures/**",
        ...(separate ? [] : SEPARATE_SUITES.map((suite) => `test/${suite}/**`)),
      ],
      // A process for each file, because a native library's registrations are never undone.
      pool: "forks",
      // The GPU tests measure the device's memory, so they take turns.
      maxWorkers: mode === "gpu" ? 1 : 2,
      execArgv: ["--expose-gc"],
      // Not the user's own cache, which would fill up with temporary projects.
      env: { FFI_GEN_CACHE_DIR: fileURLToPath(new URL("build/cache", import.meta.url)) },
      globalSetup: mode === "install" ? ["test/install/global-setup.ts"] : [],
      testTimeout: mode === "install" ? 900_000 : 300_000,
      hookTimeout: 600_000,
      // Node itself must load built code, or a test and an SDK would each get a runtime of their own.
      server: { deps: { external: [/\/dist\//] } },
    },
  };
});
