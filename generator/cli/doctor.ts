import { readFileSync } from "node:fs";
import { join } from "node:path";
import { listGlobalFunctions } from "@ffi-gen/runtime";
import type { Diagnostic } from "../model/diagnostic.js";
import { reportToolchain, type Search } from "../toolchain/index.js";
import { notFound } from "../toolchain/places.js";
import type { Outcome } from "./reporter.js";

interface Part extends Search<string> {
  /** What does not work without it. Absent for a part that everything needs. */
  neededFor?: string;
}

/** Fails only when a part that every use needs is missing. */
export async function doctor(): Promise<Outcome> {
  const tools = reportToolchain();
  const parts: Part[] = [
    described(tools.libclang, ({ library, version }) => `${library} (version ${version})`),
    described(tools.standardHeaders, ({ directory }) => directory),
    described(tools.tvmFfi, ({ root }) => `${root}${tvmFfiVersion(root)}`),
    probeRuntime(),
    { ...tools.hostCompiler, neededFor: "`ffi-gen build`" },
    { ...tools.clangFormat, neededFor: "`lint --fix` and template instances" },
    {
      ...described(tools.cuda, ({ root }) => root),
      neededFor: "reading sources that use CUDA's libraries",
    },
    { ...tools.nvcc, neededFor: "`ffi-gen build` of .cu files" },
  ];
  const width = Math.max(...parts.map(({ name }) => name.length));
  const lines = parts.map(({ name, found, neededFor, remedy }) => {
    const advice = neededFor ? `needed only for ${neededFor}. ${remedy}` : remedy;
    return `${found ? "ok     " : "missing"}  ${name.padEnd(width)}  ${found ?? advice}`;
  });
  const diagnostics: Diagnostic[] = parts
    .filter(({ found, neededFor }) => !found && !neededFor)
    .flatMap((part) => notFound(part).diagnostics);
  return { diagnostics, text: lines.join("\n"), data: { parts } };
}

function described<T>(search: Search<T>, describe: (found: T) => string): Part {
  return { ...search, found: search.found === undefined ? undefined : describe(search.found) };
}

function tvmFfiVersion(root: string): string {
  const header = readFileSync(join(root, "include/tvm/ffi/c_api.h"), "latin1");
  const numbers = [...header.matchAll(/^#define TVM_FFI_VERSION_\w+ (\d+)/gm)].map(
    ([, number]) => number,
  );
  return numbers.length > 0 ? ` (version ${numbers.join(".")})` : "";
}

/** Whether SDKs can run here: the addon loads, and accepts this TVM-FFI. */
function probeRuntime(): Part {
  const part = { name: "The runtime", tried: [] };
  try {
    listGlobalFunctions();
    return { ...part, found: `loads under Node ${process.versions.node}`, remedy: "" };
  } catch (error) {
    return { ...part, remedy: (error as Error).message };
  }
}
