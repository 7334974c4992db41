// Runs the tests against the oldest and the newest TVM-FFI that ffi-gen supports, and shows that
// an older one is refused. Arguments go to vitest.
import { spawnSync } from "node:child_process";
import { PACKAGE_ROOT } from "../generator/toolchain/index.js";
import { getRelease } from "./corpus/releases.js";

const SUPPORTED = ["0.1.9", "0.1.16"];
const TOO_OLD = "0.1.8.post2";

function environmentOf(version: string): NodeJS.ProcessEnv {
  return {
    ...process.env,
    FFI_GEN_TVM_FFI_DIR: getRelease({ name: "apache-tvm-ffi", version, sources: "tvm_ffi" }),
  };
}

function passes(version: string): boolean {
  const args = ["vitest", "run", ...process.argv.slice(2)];
  return (
    spawnSync("npx", args, { cwd: PACKAGE_ROOT, env: environmentOf(version), stdio: "inherit" })
      .status === 0
  );
}

function isRefused(version: string): boolean {
  const args = ["-e", 'require("@ffi-gen/runtime").listGlobalFunctions()'];
  const { status, stderr } = spawnSync(process.execPath, args, {
    cwd: PACKAGE_ROOT,
    env: environmentOf(version),
    encoding: "utf8",
  });
  return status === 1 && stderr.includes(`needs TVM-FFI ${SUPPORTED[0]} or newer`);
}

const outcomes = [
  { claim: `${TOO_OLD} is refused`, holds: isRefused(TOO_OLD) },
  ...SUPPORTED.map((version) => ({ claim: `${version} passes`, holds: passes(version) })),
];
for (const { claim, holds } of outcomes) console.log(`TVM-FFI ${claim}: ${holds ? "yes" : "NO"}`);
process.exitCode = outcomes.every(({ holds }) => holds) ? 0 : 1;
