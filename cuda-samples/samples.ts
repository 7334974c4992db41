// The samples, and how each is handed to the ffi-gen command.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const SAMPLES = ["axpy", "rmsnorm", "attention", "adam", "probe"] as const;
/** Every folder that has kernels. The language model has a command of its own. */
export const LIBRARIES = [...SAMPLES, "llm"] as const;
export type Sample = (typeof LIBRARIES)[number];

/** Makes the C++ call the kernels in the `.cu` files. */
export const WITH_CUDA = "-DSAMPLES_WITH_CUDA";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

export function folderOf(sample: Sample): string {
  return join(ROOT, "cuda-samples", sample);
}

/** The `.cc` files hold the registrations and the CPU twin, and so decide the SDK alone. */
export function sourcesOf(sample: Sample, withCuda: boolean): string[] {
  return readdirSync(folderOf(sample))
    .filter((name) => name.endsWith(".cc") || (withCuda && name.endsWith(".cu")))
    .sort()
    .map((name) => join(folderOf(sample), name));
}

export function cudaLinkFlagsOf(sample: Sample): string[] {
  return sample === "llm" ? ["-lcublas"] : [];
}

/** Runs `ffi-gen <command>` on a sample, and says whether that succeeded. */
export function ffiGen(command: string[], sample: Sample, withCuda = false): boolean {
  const args = [
    ...[join(ROOT, "bin/ffi-gen.js"), ...command, ...sourcesOf(sample, withCuda)],
    ...["--lib", `build/samples/lib${sample}.so`, "--out", `generated/${sample}`],
    ...(withCuda ? [WITH_CUDA, "--", ...cudaLinkFlagsOf(sample)] : []),
  ];
  return spawnSync(process.execPath, args, { cwd: ROOT, stdio: "inherit" }).status === 0;
}
