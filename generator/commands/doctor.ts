import { basename, dirname } from "node:path";
import { listTypeKeys, probeCudaDriver } from "@ffi-gen/runtime/internal";
import type { Diagnostic } from "../model/diagnostic.js";
import { reportToolchain, type Search } from "../toolchain/index.js";
import { entriesOf, notFound } from "../toolchain/places.js";
import type { Outcome } from "./reporter.js";

interface Part extends Search<string> {
  /** What does not work without it. Absent for a part that everything needs. */
  neededFor?: string;
}

/** Fails only when a part that every use needs is missing. */
export async function doctor(): Promise<Outcome> {
  const tools = reportToolchain();
  const runtime = probeRuntime();
  const parts: Part[] = [
    described(tools.libclang, ({ library, version }) => `${library} (version ${version})`),
    described(tools.standardHeaders, ({ directory }) => directory),
    described(tools.tvmFfi, ({ root }) => `${root}${tvmFfiVersion(root)}`),
    runtime,
    { ...tools.hostCompiler, neededFor: "`ffi-gen build`" },
    { ...tools.clangFormat, neededFor: "`lint --fix` and template instances" },
    {
      ...described(tools.cuda, ({ root }) => root),
      neededFor: "reading sources that use CUDA's libraries",
    },
    { ...tools.nvcc, neededFor: "`ffi-gen build` of .cu files" },
    ...(runtime.found ? [probeDriver()] : []),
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

/** The wheel's, since the number in the headers may already be that of the next release. */
function tvmFfiVersion(root: string): string {
  const [record] = entriesOf(dirname(root), /^apache_tvm_ffi-.*\.dist-info$/);
  return record ? ` (version ${basename(record, ".dist-info").split("-")[1]})` : "";
}

/** Whether SDKs can run here: the addon loads, and accepts this TVM-FFI. */
function probeRuntime(): Part {
  const part = { name: "The runtime", tried: ["its addon, and libtvm_ffi"] };
  try {
    listTypeKeys();
    return { ...part, found: `loads under Node ${process.versions.node}`, remedy: "" };
  } catch (error) {
    return { ...part, remedy: (error as Error).message };
  }
}

function probeDriver(): Part {
  const probe = probeCudaDriver();
  const part = {
    name: "The CUDA driver",
    neededFor: "GPU memory and streams",
    remedy: "Install NVIDIA's driver.",
  };
  if (!probe.available) return { ...part, tried: [probe.reason] };
  const devices = probe.devices.map(({ name }) => name).join(", ");
  return { ...part, tried: [], found: `CUDA ${probe.version}: ${devices || "no device"}` };
}
