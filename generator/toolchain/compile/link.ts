import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { FileView } from "../../support/file-view.js";
import { searchCuda, searchNvcc } from "../cuda.js";
import { forHostCompiler, parseFlags, separateLinkFlags } from "../flag-table.js";
import { isCuda } from "../language.js";
import { pathFolders } from "../places.js";
import { findTvmFfi } from "../tvm-ffi.js";
import type { BuildFlags, Command, CompileCommands } from "./commands.js";
import { currentInputs, runStep, stepKey, type StepInputs } from "./step.js";

export interface LinkTarget {
  file: string;
  /** Where the step's record goes. The caller holds its lock. */
  folder: string;
  /** Objects, and sources that need no flags. */
  inputs: string[];
  /** Shared libraries that are opened before this one. */
  dependencies: string[];
}

export interface LinkedLibrary extends StepInputs {
  /** False if it was up to date. */
  linked: boolean;
  warnings: string;
}

export async function linkLibrary(
  target: LinkTarget,
  commands: CompileCommands,
  options: BuildFlags,
): Promise<LinkedLibrary> {
  const command = linkCommand(target, commands, options);
  const key = stepKey(command, commands.hostVersion);
  const step = { key, output: target.file, record: join(target.folder, "link.json") };
  const view = new FileView();
  const current = currentInputs(step, view);
  if (current) return { ...current, linked: false, warnings: "" };

  // A stamp has the change time, and is empty for a missing file.
  const candidates = view.stamps(candidateFiles(command));
  const result = await runStep(step, command, {
    flags: () => ["-Wl,--trace"],
    read(_, trace) {
      const files = [...new Set(tracedFiles(trace))].filter((path) => view.status(path));
      const stamps = [...candidates, ...view.stamps(files)];
      return { files, snapshot: { files: stamps, absent: [], targets: [] } };
    },
  });
  return { ...result, linked: true };
}

function linkCommand(
  { file, inputs, dependencies }: LinkTarget,
  { host, bySource }: CompileCommands,
  options: BuildFlags,
): Command {
  // These come with a run-time library, or change what an object holds.
  const shared = [...new Set(Object.values(bySource).flatMap(forHostCompiler))].filter((flag) =>
    /^-(fopenmp|fsanitize|flto|fprofile-|stdlib=|-coverage)/.test(flag),
  );
  const linkFlags = [...separateLinkFlags(options.flags).linking, ...options.linkFlags];
  const standsAlone =
    dependencies.length === 0 && !linkFlags.some((flag) => /^-l|\.so\b/.test(flag));
  return [
    host,
    ...["-shared", "-fPIC", "-pthread", ...shared, ...inputs],
    // Node exports zlib, OpenSSL and more, which would take the place of the library's own
    // definitions. Data stays open to a dependency, which shares the statics of inline functions.
    standsAlone ? "-Wl,-Bsymbolic" : "-Wl,-Bsymbolic-functions",
    // A function that nothing defines would otherwise end the process at its first call.
    ...(shared.some((flag) => flag.startsWith("-fsanitize")) ? [] : ["-Wl,-z,defs"]),
    // A package that bundles its libraries has them in one folder.
    ...(dependencies.length > 0 ? ["-Wl,-rpath,$ORIGIN"] : []),
    ...dependencies.flatMap((dependency) => [
      ...["-Xlinker", `-rpath=$ORIGIN/${relative(dirname(file), dirname(dependency))}`],
      ...[`-L${dirname(dependency)}`, `-l:${basename(dependency)}`],
    ]),
    // No run path to TVM-FFI: the runtime has opened it by then, and there must be only one.
    ...[`-L${findTvmFfi().libraryDirectory}`, "-ltvm_ffi"],
    ...linkFlags,
    ...cudaRuntime(Object.keys(bySource).some(isCuda)),
    ...["-ldl", "-lrt"],
  ];
}

/**
 * Static, as nvcc links it, so it adds nothing where nothing calls it. NVIDIA's wheels keep it in
 * lib/, where nvcc itself would not look.
 */
function cudaRuntime(required: boolean): string[] {
  const folder = searchCuda(required ? searchNvcc().found : undefined).found?.libraryDirectory;
  const found = folder !== undefined && existsSync(join(folder, "libcudart_static.a"));
  return [...(found ? [`-L${folder}`] : []), ...(found || required ? ["-lcudart_static"] : [])];
}

/** Each file that the command may name, such as a version script, and each that `-l` may find. */
function candidateFiles(command: Command): string[] {
  const flags = parseFlags(command);
  const valuesOf = (option: string): string[] =>
    flags.flatMap(({ words, value }) => (words[0].startsWith(option) ? (value ?? []) : []));
  const names = valuesOf("-l").flatMap((name) =>
    name.startsWith(":") ? [name.slice(1)] : [`lib${name}.so`, `lib${name}.a`],
  );
  const folders = [...valuesOf("-L"), ...pathFolders("LIBRARY_PATH")];
  const words = command.flatMap((word) => (word.startsWith("-") ? word.split(/[,=]/) : word));
  return [
    ...words.filter((word) => !word.startsWith("-")).map((word) => resolve(word.replace(/^@/, ""))),
    ...folders.flatMap((folder) => names.map((name) => resolve(folder, name))),
  ];
}

/** Linkers write `PATH`, `-lname (PATH)`, `(ARCHIVE)member` or `ARCHIVE(member)`. */
function tracedFiles(trace: string): string[] {
  return trace.split("\n").flatMap((line) => [line, ...line.split(/[()]/)].filter(Boolean));
}
