// What TVM, Relax, CuTe DSL and TileLang leave in a library, none of which is TVM-FFI metadata.
import { type Diagnostic, inputError } from "../../model/diagnostic.js";
import type { ExecutableModel, FunctionModel } from "../../model/model.js";
import { readSharedLibrary, type SharedLibrary } from "./elf.js";
import { withFileBytes } from "./file-bytes.js";
import { findKernels, gatherEvidence, readKernels } from "./kernels/kernels.js";
import { tryReading, Unreadable } from "./kernels/notation.js";
import { isForCpu } from "./kernels/tvm.js";
import type { OpenOptions } from "./list-library.js";
import { type Bytecode, readBytecode } from "./relax/bytecode.js";
import { ByteStream, EMBEDDED_MODULES, readEmbeddedModules } from "./relax/embedded-modules.js";
import { readExecutable } from "./relax/executable.js";

export interface CompiledKernels {
  functions: FunctionModel[];
  executable?: ExecutableModel;
  diagnostics: Diagnostic[];
  /** Whether a compiler made every export, and the library has nothing else to offer. */
  isWholeLibrary: boolean;
}

const EXECUTABLE_KIND = "relax.VMExecutable";
/** The kinds of embedded module that are named after their device. */
const DEVICE_KINDS = ["cuda", "rocm", "vulkan", "opencl", "metal"];

/** Reads the last of `files`. The others are its dependencies. */
export async function readCompiledKernels(
  files: string[],
  options?: OpenOptions,
): Promise<CompiledKernels> {
  const file = files.at(-1) ?? "";
  const library = readSharedLibrary(file);
  const evidence = gatherEvidence(file, library);
  const { kinds, bytecode } = readEmbedded(file, library);
  const kernels = await readKernels(findKernels(evidence), files, options);
  const hasMore =
    library.imports.some((name) => /^TVMFFI(FunctionSetGlobal|TypeRegister)/.test(name)) ||
    library.functions.some((name) => name.startsWith("__tvm_ffi__metadata_"));
  if (!bytecode) {
    const count = kernels.functions.length;
    return {
      ...kernels,
      isWholeLibrary: !hasMore && count > 0 && count === evidence.exports.length,
    };
  }
  // The executable is the root module, and does not expose the library's own kernels.
  const signatures = new Map(
    kernels.functions.flatMap(({ name, signature }) =>
      signature === "packed" ? [] : [[name, signature] as const],
    ),
  );
  const device =
    kinds.find((kind) => DEVICE_KINDS.includes(kind)) ?? (isForCpu(evidence.text) ? "cpu" : "cuda");
  return {
    functions: [],
    ...readExecutable(bytecode, signatures, device),
    isWholeLibrary: !hasMore,
  };
}

/** The kinds of the modules that the library embeds, and the bytecode of a Relax executable. */
export function readEmbedded(
  file: string,
  { variables }: SharedLibrary,
): { kinds: string[]; bytecode?: Bytecode } {
  const region = variables.get(EMBEDDED_MODULES);
  if (!region) return { kinds: [] };
  const embedded = withFileBytes(file, (read) =>
    tryReading(() => {
      const modules = readEmbeddedModules(read, region);
      const root = modules[0]?.kind === EXECUTABLE_KIND ? modules[0] : undefined;
      return {
        kinds: modules.map(({ kind }) => kind),
        ...(root && { bytecode: readBytecode(new ByteStream(read, root.content)) }),
      };
    }),
  );
  if (!(embedded instanceof Unreadable)) return embedded;
  throw inputError({
    code: "invalid-library",
    message: `in the modules that ${file} embeds, ffi-gen cannot read ${embedded.message}`,
    remedy: "Export it again. If it is whole, its TVM is newer than this ffi-gen knows.",
  });
}
