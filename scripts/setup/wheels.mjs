import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ask, attempt, installOnce, NeedsUser, ROOT, SetupError, works } from "./shell.mjs";
import { ensurePrograms } from "./system.mjs";
import { isAtLeast } from "./versions.mjs";

export const TVM_FFI_VERSION = "0.1.13.post3";
const CUDA_WHEELS = [
  "nvidia-cuda-cccl==13.0.85",
  "nvidia-cuda-crt==13.0.88",
  "nvidia-cuda-nvcc==13.0.88",
  "nvidia-cuda-runtime==13.0.96",
  "nvidia-nvvm==13.0.88",
];
/** Tests check that sources can be read with the newest toolkit's headers too. */
const NEWEST_CUDA_WHEELS = [
  "nvidia-cuda-cccl==13.3.5.0.6",
  "nvidia-cuda-crt==13.5.79",
  "nvidia-cuda-nvcc==13.5.37",
  "nvidia-cuda-runtime==13.5.76",
  "nvidia-nvvm==13.5.79",
];
/** The reference implementations of the file formats. */
const FORMAT_WHEELS = ["numpy==2.2.6", "safetensors==0.8.0", "ml_dtypes==0.5.3"];
/** TVM 0.27 needs a newer TVM-FFI than the pinned one, so it gets its own. */
const TVM_WHEELS = [
  "apache-tvm==0.27.0.post1",
  "apache-tvm-ffi==0.1.16",
  "numpy==2.2.6",
  "ml_dtypes==0.5.3",
  "typing_extensions==4.16.0",
];
/** NumPy and TVM have no wheels for an older one. */
const OLDEST_PYTHON = "3.10";
const VENV = join(ROOT, ".venv");
const VENV_PYTHON = join(VENV, "bin", "python");

/** @param {string} root TVM-FFI's folder in site-packages. */
export function isPinnedTvmFfi(root) {
  return existsSync(join(dirname(root), `apache_tvm_ffi-${TVM_FFI_VERSION}.dist-info`));
}

/** Returns its folder. */
export function installTvmFfi() {
  const python = ensureVenv();
  const site =
    ask([VENV_PYTHON, "-c", "import sysconfig; print(sysconfig.get_path('platlib'))"]) ?? "";
  const root = join(site, "tvm_ffi");
  if (!isPinnedTvmFfi(root)) {
    const place = python === VENV_PYTHON ? [] : ["--upgrade", "--target", site];
    pipInstall("TVM-FFI", python, [...place, `apache-tvm-ffi==${TVM_FFI_VERSION}`]);
  }
  return root;
}

/** Returns the toolkit's folder. */
export function installCuda() {
  return join(unpackWheels("cuda", CUDA_WHEELS), "nvidia", "cu13");
}

export function installTestWheels() {
  unpackWheels("formats", FORMAT_WHEELS);
  unpackWheels("tvm", TVM_WHEELS);
  // One folder deeper than the pinned toolkit, where the search for tools does not look.
  unpackWheels("corpus/cuda-newest", NEWEST_CUDA_WHEELS);
}

/**
 * Unpacks wheels into a folder of .tools/, unless it has these versions, and returns that folder.
 * @param {string} name
 * @param {string[]} requirements Each as `name==version`.
 * @param {string[]} [flags] For pip.
 */
export function unpackWheels(name, requirements, flags = []) {
  const target = join(ROOT, ".tools", name);
  const records = requirements.map(
    (each) => `${each.replaceAll("-", "_").replace("==", "-")}.dist-info`,
  );
  const isCurrent = records.every((record) => existsSync(join(target, record)));
  if (!isCurrent) rmSync(target, { recursive: true, force: true });
  return installOnce(name, (folder) => {
    const place = ["--no-deps", "--no-compile", "--target", folder];
    pipInstall(requirements.join(", "), ensureVenv(), [...place, ...flags, ...requirements]);
  });
}

/**
 * @param {string} python
 * @param {string} module
 */
function hasModule(python, module) {
  return ask([python, "-c", `import ${module}`]) !== undefined;
}

/** An installed Python that can make .venv and fill it. */
export function findPython() {
  const candidates = ["python3", "python", join(ROOT, ".tools", "conda", "bin", "python3")];
  return candidates.find(
    (python) =>
      isAtLeast(python, OLDEST_PYTHON) &&
      ["ensurepip", "pip"].some((module) => hasModule(python, `venv, ${module}`)),
  );
}

/**
 * Makes .venv, and returns a Python that has pip. Debian's lacks ensurepip, and then the
 * environment gets no pip of its own.
 */
function ensureVenv() {
  if (works(VENV_PYTHON) && !isAtLeast(VENV_PYTHON, OLDEST_PYTHON)) {
    throw new SetupError(
      `${VENV} has a Python older than ${OLDEST_PYTHON}. Delete it, then try again.`,
    );
  }
  if (hasModule(VENV_PYTHON, "pip")) return VENV_PYTHON;
  ensurePrograms([
    {
      name: `Python ${OLDEST_PYTHON} or newer, with pip`,
      isPresent: () => findPython() !== undefined,
      debian: [["python3-venv"]],
      conda: ["python", "pip"],
    },
  ]);
  const python = findPython() ?? "python3";
  const ownPip = hasModule(python, "ensurepip");
  if (!attempt([python, "-m", "venv", ...(ownPip ? [] : ["--without-pip"]), VENV])) {
    throw new NeedsUser("a virtual environment", `${python} -m venv --clear .venv`);
  }
  return ownPip ? VENV_PYTHON : python;
}

/**
 * @param {string} what
 * @param {string} python
 * @param {string[]} args
 */
function pipInstall(what, python, args) {
  const command = [python, "-m", "pip", "install", "--quiet", "--only-binary=:all:", ...args];
  if (!attempt(command, { PIP_DISABLE_PIP_VERSION_CHECK: "1" }))
    throw new NeedsUser(what, command.join(" "));
}
