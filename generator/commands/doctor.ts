import { existsSync } from "node:fs";
import { listTypeKeys, probeCudaDriver } from "@ffi-gen/runtime/internal";
import type { Diagnostic } from "../model/diagnostic.js";
import { reportToolchain, type Search, type ToolchainReport } from "../toolchain/index.js";
import { notFound } from "../toolchain/places.js";
import { describeRelease } from "../toolchain/tvm-ffi.js";
import { checkToolchain } from "./doctor-checks.js";
import { missingRuntimeAdvice } from "./init/runtime-dependency.js";
import type { Outcome } from "./reporter.js";

interface Part extends Search<string> {
  /** What does not work without it. Absent for a part that everything needs. */
  neededFor?: string;
  /** What went wrong when it was tried. */
  problem?: string;
}

/** Fails when a part that every use needs is missing, or one that was found does not work. */
export async function doctor(): Promise<Outcome> {
  const parts = await listParts();
  const isOptional = ({ found, neededFor }: Part): boolean => !found && neededFor !== undefined;
  const width = Math.max(...parts.map(({ name }) => name.length));
  const lines = parts
    .filter((part) => !isOptional(part))
    .map(({ name, found, problem, remedy }) => {
      const status = problem ? "broken" : found ? "ok" : "missing";
      return `${status.padEnd(7)}  ${name.padEnd(width)}  ${found ?? remedy}`;
    });
  const diagnostics = parts.flatMap((part): Diagnostic[] => {
    const { name, found, problem, remedy } = part;
    if (!problem) return found || isOptional(part) ? [] : notFound(part).diagnostics;
    const message = `${name} (${found}) fails on a small file: ${problem}`;
    return [{ severity: "error", code: "broken-tool", message, remedy }];
  });
  if (diagnostics.length === 0) lines.push("", "ffi-gen is ready.");
  const extras = parts.filter(isOptional);
  if (extras.length > 0) lines.push("", "Optional, and not installed:");
  for (const { name, neededFor, remedy } of extras)
    lines.push(`  ${name}, for ${neededFor}. ${remedy}`);
  return { diagnostics, text: lines.join("\n"), data: { parts } };
}

async function listParts(): Promise<Part[]> {
  const tools = reportToolchain();
  const problems = await checkToolchain(tools);
  const part = <Tool extends keyof ToolchainReport>(
    tool: Tool,
    describe: (found: NonNullable<ToolchainReport[Tool]["found"]>) => string,
    neededFor?: string,
  ): Part => {
    const { found } = tools[tool];
    return {
      ...tools[tool],
      found: found && describe(found),
      neededFor,
      problem: problems.get(tool),
    };
  };
  const runtime = probeRuntime();
  return [
    part("libclang", ({ library, version }) => `${library} (version ${version})`),
    part("standardHeaders", ({ directory }) => directory),
    part("tvmFfi", (found) => {
      const release = describeRelease(found);
      return release ? `${found.root} (${release})` : found.root;
    }),
    runtime,
    part("hostCompiler", String, "`ffi-gen build`"),
    part("clangFormat", String, "`lint --fix` and template instances"),
    part("cuda", ({ root }) => root, "reading sources that use CUDA's libraries"),
    part("nvcc", String, "`ffi-gen build` of .cu files"),
    ...(runtime.found ? [probeDriver()] : []),
  ];
}

/** Whether SDKs can run here: the addon loads, and accepts this TVM-FFI. */
function probeRuntime(): Part {
  const part = { name: "The runtime", tried: ["its addon, and libtvm_ffi"] };
  // Outside a JavaScript project, such as in a CMake tree, nothing needs to import it.
  const advice = existsSync("package.json") && missingRuntimeAdvice(process.cwd());
  if (advice) return { ...part, tried: ["node_modules"], remedy: advice };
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
