// Runs the runtime's tests on the published Arm addon, under qemu. Arguments go to vitest.
// vitest and the compilers stay native; the processes that load the addon are emulated.
import { spawnSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt, explainFailure, installOnce, NeedsUser, ROOT, works } from "../setup/shell.mjs";
import { condaEnvironment, ensurePrograms } from "../setup/system.mjs";
import { buildReleaseAddon, crossCompiler } from "./addon.js";
import { tvmFfiWheel } from "./tvm-ffi.mjs";

/** Debian's Node 20 for Arm, with the libraries that it links. Nothing in it is run to unpack it. */
function armSystem(): string {
  return installOnce("release/debian-arm64", (folder) => {
    const isPresent = (): boolean => works("mmdebstrap");
    ensurePrograms([{ name: "mmdebstrap", isPresent, debian: [["mmdebstrap"]], conda: [] }]);
    const options = ["--mode=chrootless", "--variant=extract", "--arch=arm64", "--include=nodejs"];
    const command = ["mmdebstrap", ...options, "trixie", folder];
    if (!attempt(command)) throw new NeedsUser("Node for Arm", command.join(" "));
    symlinkSync("usr/lib", join(folder, "lib"));
  });
}

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * Writes a script that starts Arm's Node, and a module that makes that script `process.execPath`.
 * So child processes are emulated too, without a change to the kernel's binfmt_misc.
 */
function writeLauncher(folder: string): string {
  const [launcher, preload] = [join(folder, "node"), join(folder, "exec-path.cjs")];
  const system = armSystem();
  const qemu = condaEnvironment("release/qemu", ["qemu-execve-aarch64=10.1"]);
  const node = [join(system, "usr/bin/node"), "--require", preload];
  const command = [join(qemu, "bin/qemu-execve-aarch64"), "-L", system, ...node];
  writeFileSync(launcher, `#!/bin/sh\nexec ${command.map(quoted).join(" ")} "$@"\n`, {
    mode: 0o755,
  });
  writeFileSync(preload, `process.execPath = ${JSON.stringify(launcher)};\n`);
  return preload;
}

await explainFailure(() => {
  const addon = buildReleaseAddon("arm64");
  const env = {
    ...process.env,
    CXX: crossCompiler("arm64"),
    FFI_GEN_ADDON: addon,
    FFI_GEN_TVM_FFI_DIR: tvmFfiWheel("arm64"),
    // tsx would look for an esbuild for Arm.
    ESBUILD_BINARY_PATH: join(ROOT, `node_modules/@esbuild/linux-${process.arch}/bin/esbuild`),
  };
  const given = process.argv.slice(2);
  const vitest = [join(ROOT, "node_modules/vitest/vitest.mjs"), "run"];
  const args = [...vitest, ...(given.length > 0 ? given : ["test/runtime"])];
  const { status } = spawnSync(
    process.execPath,
    ["--require", writeLauncher(dirname(addon)), ...args],
    { cwd: ROOT, env, stdio: "inherit" },
  );
  process.exitCode = status ?? 1;
});
