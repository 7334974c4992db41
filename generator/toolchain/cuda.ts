import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import {
  checkoutTools,
  entriesOf,
  environments,
  firstOf,
  locateProgram,
  required,
  sitePackages,
  type Search,
} from "./places.js";

export interface Cuda {
  /** The folder whose `include/` holds `cuda_runtime.h`. */
  root: string;
  includeDirectories: string[];
  /** Where `libcudart` is, if the installation has it. */
  libraryDirectory?: string;
}

const REMEDY =
  "Install the CUDA toolkit, or run `pip install 'cuda-toolkit[nvcc,cudart,cccl]'` in the active " +
  "environment, or set CUDA_HOME. No GPU is needed.";

/** CUDA's headers, or nothing: most projects can be read without them. */
export function findCuda(): Cuda | undefined {
  return searchCuda().found;
}

export function findNvcc(): string {
  return required(searchNvcc());
}

/** `nvcc` is the compiler that a compile command names; its toolkit comes first. */
export function searchCuda(nvcc?: string): Search<Cuda> {
  const tried: string[] = [];
  return { name: "CUDA", found: firstOf(roots(nvcc), tried, inspect), tried, remedy: REMEDY };
}

export function searchNvcc(): Search<string> {
  const tried: string[] = [];
  const override = process.env["CUDACXX"];
  const places = override ? [override] : [...roots()].map((root) => join(root, "bin", "nvcc"));
  return { name: "nvcc", found: firstOf(places, tried, locateProgram), tried, remedy: REMEDY };
}

function* roots(namedNvcc?: string): Generator<string> {
  const { CUDA_HOME, CUDA_PATH, CUDACXX } = process.env;
  yield* toolkitOf(namedNvcc);
  const override = CUDA_HOME || CUDA_PATH;
  if (override) return yield resolve(override);
  yield* toolkitOf(CUDACXX || "nvcc");
  for (const prefix of [...environments(), ...checkoutTools()]) {
    // NVIDIA's wheels: nvidia/cu13 and later hold everything; CUDA 12 has a folder for each part.
    for (const site of [prefix, ...sitePackages(prefix)]) {
      yield* entriesOf(join(site, "nvidia"), /^(cu\d+|cuda_runtime)$/);
    }
    yield prefix;
  }
  yield "/usr/local/cuda";
  yield* entriesOf("/usr/local", /^cuda-/);
  yield* ["/opt/cuda", "/usr"];
}

function toolkitOf(nvcc: string | undefined): string[] {
  const program = nvcc && locateProgram(nvcc);
  return program ? [dirname(dirname(realpathSync(program)))] : [];
}

function inspect(place: string): Cuda | undefined {
  const root = [place, ...entriesOf(join(place, "targets"))].find((folder) =>
    existsSync(join(folder, "include", "cuda_runtime.h")),
  );
  if (!root) return undefined;
  const siblings = root.endsWith("/nvidia/cuda_runtime") ? entriesOf(dirname(root)) : [];
  const includeDirectories = [
    ...new Set([root, ...siblings].map((folder) => join(folder, "include"))),
    join(root, "include", "cccl"),
  ].filter((folder) => existsSync(folder));
  // The runtime's wheel alone, which PyTorch installs, lacks what its own headers include.
  if (!includeDirectories.some((folder) => existsSync(join(folder, "crt", "host_config.h")))) {
    return undefined;
  }
  return {
    root,
    includeDirectories,
    libraryDirectory: [join(root, "lib64"), join(root, "lib")].find(
      (folder) => entriesOf(folder, /^libcudart/).length > 0,
    ),
  };
}
