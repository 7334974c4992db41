import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../generator/toolchain/index.js";

export const CORPUS_FOLDER = join(PACKAGE_ROOT, ".tools", "corpus");

export interface Release {
  name: string;
  version: string;
  /** The folder of the wheel that holds the C++ sources. */
  sources: string;
}

/** The releases of TVM that the corpus knows, the newest first, each with a TVM-FFI that it runs on. */
export const TVM_VERSIONS: Record<string, string> = {
  "0.27.0.post1": "0.1.16",
  "0.26.0": "0.1.13.post3",
};
export const TVM: Release = { name: "apache-tvm", version: "0.27.0.post1", sources: "tvm" };
/** Set-up installs it beside the pinned one. */
export const NEWEST_CUDA: string = join(CORPUS_FOLDER, "cuda-newest", "nvidia", "cu13");
/** In the order to open them. */
export const TVM_LIBRARIES = ["libtvm_runtime.so", "libtvm_runtime_extra.so", "libtvm_compiler.so"];
export const FLASHINFER: Release = {
  name: "flashinfer-python",
  version: "0.7.8",
  sources: join("flashinfer", "data"),
};

/** The parts of the CUDA toolkit, beyond its core, whose headers FlashInfer includes. */
export const CUDA_LIBRARIES: Release[] = [
  { name: "nvidia-cublas", version: "13.1.0.3", sources: "nvidia/cu13/include" },
  { name: "nvidia-curand", version: "10.4.0.35", sources: "nvidia/cu13/include" },
];

/** Unpacks the release's wheel from PyPI, once, and returns the folder of its C++ sources. */
export function getRelease({ name, version, sources }: Release): string {
  const folder = join(CORPUS_FOLDER, `${name}-${version}`);
  if (!existsSync(folder)) {
    console.error(`Getting ${name} ${version} from PyPI`);
    mkdirSync(CORPUS_FOLDER, { recursive: true });
    // Staged, so that an interrupted download is never taken for a whole one.
    const staged = mkdtempSync(`${folder}.`);
    try {
      unpackWheel(`${name}==${version}`, staged);
      if (!existsSync(folder)) renameSync(staged, folder);
    } finally {
      rmSync(staged, { recursive: true, force: true });
    }
  }
  return join(folder, sources);
}

/** Gets a release of TVM, and makes this process and its children use the TVM-FFI that it needs. */
export function useTvm(version: string): string {
  const tvmFfi = {
    name: "apache-tvm-ffi",
    version: TVM_VERSIONS[version] ?? "",
    sources: "tvm_ffi",
  };
  process.env["FFI_GEN_TVM_FFI_DIR"] = getRelease(tvmFfi);
  return getRelease({ ...TVM, version });
}

function unpackWheel(requirement: string, target: string): void {
  const ownPython = join(PACKAGE_ROOT, ".venv", "bin", "python");
  const python = existsSync(ownPython) ? ownPython : "python3";
  const options = ["--quiet", "--no-deps", "--no-compile", "--only-binary=:all:"];
  const args = ["-m", "pip", "install", ...options, "--target", target, requirement];
  const env = { ...process.env, PIP_DISABLE_PIP_VERSION_CHECK: "1" };
  if (spawnSync(python, args, { env, stdio: ["ignore", 2, 2] }).status !== 0) {
    throw new Error(`could not get ${requirement}: it needs Python with pip, and access to PyPI`);
  }
}

/** The include folders and macros that FlashInfer's own build gives to every file. */
export function flashinferFlags(root: string): { includeDirectories: string[]; defines: string[] } {
  const includes = [
    "include",
    "csrc",
    "cccl/cub",
    "cccl/libcudacxx/include",
    "cccl/thrust",
    "cutlass/include",
    "cutlass/tools/util/include",
    "spdlog/include",
  ];
  const formats = ["F16", "BF16", "FP8_E4M3", "FP8_E5M2", "FP8_E8M0", "FP4_E2M1"];
  return {
    includeDirectories: includes.map((folder) => join(root, folder)),
    defines: formats.map((format) => `FLASHINFER_ENABLE_${format}`),
  };
}
