// Types the exports that a compiler made, from the strings in its error messages.
import type { Diagnostic } from "../../../model/diagnostic.js";
import type { FunctionModel } from "../../../model/model.js";
import type { Region, SharedLibrary } from "../elf.js";
import { withFileBytes } from "../file-bytes.js";
import { exportNames, listLibrary, type OpenOptions } from "../list-library.js";
import { EMBEDDED_MODULES } from "../relax/embedded-modules.js";
import { cute } from "./cute.js";
import { tryReading, Unreadable } from "./notation.js";
import type { Evidence, Kernel } from "./producer.js";
import { tileLang } from "./tilelang.js";
import { tvm } from "./tvm.js";

export interface Kernels {
  functions: FunctionModel[];
  diagnostics: Diagnostic[];
}

const PRODUCERS = [tvm, tileLang, cute];
const MAX_TEXT_BYTES = 256 * 2 ** 20;

export function gatherEvidence(file: string, library: SharedLibrary): Evidence {
  const symbols = new Set(library.functions);
  const exports = exportNames(library.functions).filter(
    (name) => !symbols.has(`__tvm_ffi__metadata_${name}`),
  );
  // C++ raises its errors through another function, so its libraries need not be searched.
  const raisesText = [...library.imports, ...library.variables.keys()].some((name) =>
    name.includes("TVMFFIErrorSetRaisedFromCStr"),
  );
  const embedded = library.variables.get(EMBEDDED_MODULES);
  const regions = library.readOnly.flatMap((region) => without(region, embedded));
  const size = regions.reduce((sum, region) => sum + region.size, 0);
  if (exports.length === 0 || !raisesText || size > MAX_TEXT_BYTES) {
    return { library, exports, text: "" };
  }
  const text = withFileBytes(file, (read) =>
    regions.map((region) => `${read(region.offset, region.size).toString()}\0`).join(""),
  );
  return { library, exports, text };
}

/** The embedded modules hold a model's constants and GPU code, and no kernel's signature. */
function without(region: Region, hole: Region | undefined): Region[] {
  const end = region.offset + region.size;
  if (!hole || hole.offset < region.offset || hole.offset >= end) return [region];
  const after = hole.offset + hole.size;
  return [
    { offset: region.offset, size: hole.offset - region.offset },
    { offset: after, size: Math.max(0, end - after) },
  ];
}

export function findKernels(evidence: Evidence): Map<string, Kernel> {
  const kernels = new Map<string, Kernel>();
  for (const name of evidence.text === "" ? [] : evidence.exports) {
    const [kernel] = PRODUCERS.flatMap((producer) => producer(name, evidence) ?? []);
    if (kernel) kernels.set(name, kernel);
  }
  // TVM and TileLang export a module's only kernel under this name too.
  const [only, ...others] = kernels.values();
  const hasAlias = evidence.exports.length === 2 && evidence.exports.includes("main");
  if (only?.alignment && others.length === 0 && hasAlias) kernels.set("main", only);
  return kernels;
}

/** Opens `files` only if a kernel of the last one has a probe. */
export async function readKernels(
  kernels: Map<string, Kernel>,
  files: string[],
  options?: OpenOptions,
): Promise<Kernels> {
  const probes = [...kernels.values()].flatMap(({ probe }) => probe ?? []);
  const listing = probes.length > 0 ? await listLibrary(files, { ...options, probes }) : undefined;
  const diagnostics: Diagnostic[] = [];
  const functions = [...kernels].map(([name, kernel]): FunctionModel => {
    const { producer, probe, alignment } = kernel;
    const rejections = probe && listing?.rejections[probes.indexOf(probe)];
    const signature = tryReading(() => kernel.read(rejections ?? []));
    const isUnreadable = signature instanceof Unreadable;
    if (isUnreadable) diagnostics.push(unreadableWarning(name, producer, signature));
    return {
      name,
      linkage: "symbol",
      signature: isUnreadable ? "packed" : signature,
      ...(alignment && { alignment }),
    };
  });
  return { functions, diagnostics };
}

export function unreadableWarning(name: string, producer: string, cause: Unreadable): Diagnostic {
  return {
    severity: "warning",
    code: "unreadable-signature",
    subject: name,
    message: `${name} is left untyped: in what ${producer} recorded, ffi-gen cannot read ${cause.message}`,
    remedy: "Declare its signature under `types` in the config.",
  };
}
