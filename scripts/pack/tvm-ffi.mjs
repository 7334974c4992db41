// The part of TVM-FFI's pinned wheel that the runtime's package carries, so that users need no Python.
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../setup/shell.mjs";
import { findPython, TVM_FFI_VERSION, unpackWheels } from "../setup/wheels.mjs";

/** Node's name for each architecture that is published, and the one that wheels and compilers use. */
export const MACHINES = { x64: "x86_64", arm64: "aarch64" };

/** @typedef {keyof typeof MACHINES} Architecture */

/**
 * Returns the wheel's `tvm_ffi` folder.
 * @param {Architecture} architecture
 */
export function tvmFfiWheel(architecture) {
  const folder = unpackWheels(
    `release/tvm-ffi-${TVM_FFI_VERSION}-${architecture}`,
    [`apache-tvm-ffi==${TVM_FFI_VERSION}`],
    // Each Python has its own wheel. Naming one gives the same files on every machine.
    ["--platform", `manylinux_2_28_${MACHINES[architecture]}`, "--python-version", "3.11"],
  );
  return join(folder, "tvm_ffi");
}

/**
 * @param {string} runtime The folder of the runtime's package.
 * @param {Architecture} architecture
 */
export function addTvmFfi(runtime, architecture) {
  const wheel = tvmFfiWheel(architecture);
  const target = join(runtime, "prebuilds", `linux-${architecture}`, "tvm-ffi");
  rmSync(target, { recursive: true, force: true });
  for (const name of ["include", "lib/libtvm_ffi.so"]) {
    cpSync(join(wheel, name), join(target, name), { recursive: true });
  }
  const licences = join(wheel, "..", `apache_tvm_ffi-${TVM_FFI_VERSION}.dist-info`, "licenses");
  cpSync(licences, target, { recursive: true });
  writeFileSync(join(target, "VERSION"), `${TVM_FFI_VERSION}\n`);
}

/**
 * An install from git must not fail, or install Python, for something that the user can supply.
 * @param {string} runtime
 */
export function addTvmFfiIfPossible(runtime) {
  const { arch } = process;
  try {
    const hasWheel = arch === "x64" || arch === "arm64";
    if (hasWheel && findPython()) return addTvmFfi(runtime, arch);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
  }
  console.error("pip could not get TVM-FFI, so this build of the runtime does not include it.");
}
