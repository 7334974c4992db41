// The shared libraries that compiled kernels need, which come with the compilers' Python packages.
import { existsSync, readFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { inputError } from "../../model/diagnostic.js";
import { searchTvmFfi } from "../../toolchain/tvm-ffi.js";
import { readEmbedded } from "./compiled-code.js";
import { readSharedLibrary } from "./elf.js";

const CUTE_RUNTIME = "libcute_dsl_runtime.so";
const TVM_RUNTIME = "libtvm_runtime.so";

/** Where Python packages are: beside the TVM-FFI in use, and on `PYTHONPATH`. */
function packageFolders(): string[] {
  const root = searchTvmFfi().found?.root;
  const listed = process.env["PYTHONPATH"]?.split(delimiter) ?? [];
  return [...(root ? [dirname(root)] : []), ...listed.filter(Boolean)];
}

function findRuntime(name: string, folders: string[], subject: string, remedy: string): string {
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  if (found) return found;
  throw inputError({
    code: "runtime-not-found",
    message: `${subject} needs ${name}, which was not found`,
    notes: folders.map((folder) => ({ message: `tried ${folder}` })),
    remedy: `${remedy} beside TVM-FFI, or name the file with an earlier --lib.`,
  });
}

/** What must be linked with these object files. */
export function runtimeLibrariesOf(objects: string[]): string[] {
  const user = objects.find((file) =>
    readFileSync(file).includes("cuda_dialect_init_library_once"),
  );
  if (!user) return [];
  const folders = packageFolders().flatMap((folder) =>
    ["cu13", "cu12", ""].map((cuda) => join(folder, "nvidia_cutlass_dsl", cuda, "lib")),
  );
  return [findRuntime(CUTE_RUNTIME, folders, user, "Install nvidia-cutlass-dsl")];
}

/** The files of TVM's runtime to deploy with an SDK's libraries, unless it is among them. */
export function tvmRuntimeFilesOf(files: string[]): string[] {
  if (files.some((file) => basename(file) === TVM_RUNTIME)) return [];
  return [...new Set(files.filter(existsSync).flatMap(tvmRuntimeOf))];
}

/** The addon makes the same choice when it opens the library, in library/tvm_runtime.cc. */
function tvmRuntimeOf(file: string): string[] {
  const library = readSharedLibrary(file);
  const kinds = readEmbedded(file, library).kinds.filter((kind) => kind !== "_lib");
  const uses = (name: string): boolean => /^(__)?TVMBackend|^__TVMFFI/.test(name);
  if (kinds.length === 0 && ![...library.imports, ...library.variables.keys()].some(uses))
    return [];
  const isTileLang = library.imports.includes("TVMBackendGetFuncFromEnv");
  const packages = isTileLang ? ["tilelang", "tvm"] : ["tvm", "tilelang"];
  const folders = packageFolders().flatMap((folder) =>
    packages.map((each) => join(folder, each, "lib")),
  );
  const install = `Install ${isTileLang ? "tilelang" : "apache-tvm"}`;
  const runtime = findRuntime(TVM_RUNTIME, [dirname(file), ...folders], file, install);
  const siblings = [
    ...readSharedLibrary(runtime).needed.filter((name) => name !== "libtvm_ffi.so"),
    ...kinds.map((kind) => `libtvm_runtime_${basename(kind)}.so`),
  ];
  return [runtime, ...siblings.map((name) => join(dirname(runtime), name)).filter(existsSync)];
}
