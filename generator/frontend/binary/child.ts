// The process that opens a library. Its initialisers may crash or hang, and cannot be undone.
import { getGlobalFunction, listGlobalFunctions, Module } from "@ffi-gen/runtime";
import { describeType, listTypeKeys } from "@ffi-gen/runtime/internal";
import { runProbe } from "./kernels/probe.js";
import type { ChildMessage, Listing, ListingRequest, SetUp } from "./listing.js";
import { isBuiltIn } from "./schema-types.js";

/** Resolves once the message has left, so that a crash right after it does not lose it. */
function send(message: ChildMessage): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

function askText(name: string, ...args: (Module | string | boolean)[]): string {
  const answer = getGlobalFunction(name)(...args);
  return typeof answer === "string" ? answer : "";
}

async function callSetUps(setUps: SetUp[], library: Module | undefined): Promise<string[]> {
  const exists = ({ name, linkage }: SetUp): boolean =>
    linkage === "symbol" ? !!library?.hasFunction(name) : listGlobalFunctions().includes(name);
  const waiting = new Set(setUps);
  const called: string[] = [];
  // One set-up function can register the next.
  for (let next; (next = [...waiting].find(exists)); waiting.delete(next)) {
    const { name, linkage } = next;
    await send({ kind: "calling", name });
    try {
      (linkage === "symbol" && library ? library.getFunction(name) : getGlobalFunction(name))();
      called.push(name);
    } catch {
      // It may need a GPU, for example. What it registers is then reported as unchecked.
    }
  }
  return called;
}

async function list({ files, symbols, setUps, probes }: ListingRequest): Promise<Listing> {
  const globals = new Map<string, number | undefined>();
  const types = new Map<string, number | undefined>();
  const creditNewNames = (file: number | undefined): void => {
    for (const name of listGlobalFunctions()) if (!globals.has(name)) globals.set(name, file);
    for (const key of listTypeKeys()) if (!types.has(key)) types.set(key, file);
  };

  const tvmFfi = files.findIndex(({ isTvmFfi }) => isTvmFfi);
  creditNewNames(tvmFfi < 0 ? undefined : tvmFfi);
  let last: Module | undefined;
  for (const [index, { path, isTvmFfi }] of files.entries()) {
    await send({ kind: "opening", path });
    last = isTvmFfi ? undefined : Module.load(path);
    creditNewNames(index);
  }
  const calledSetUps = await callSetUps(setUps, last);
  creditNewNames(files.length - 1);

  const askSymbol = (question: string, name: string): string =>
    last ? askText(question, last, name, false) : "";
  return {
    calledSetUps,
    rejections: probes.map((probe) => (last ? runProbe(probe, last.getFunction(probe.name)) : [])),
    globals: [...globals].map(([name, file]) => ({
      name,
      file,
      metadata: askText("ffi.GetGlobalFuncMetadata", name),
    })),
    types: [...types]
      .filter(([typeKey]) => !isBuiltIn(typeKey))
      .map(([typeKey, file]) => ({ ...describeType(typeKey), typeKey, file })),
    symbols: symbols.map((name) => ({
      name,
      metadata: askSymbol("ffi.ModuleGetFunctionMetadata", name),
      doc: askSymbol("ffi.ModuleGetFunctionDoc", name),
    })),
  };
}

process.once("message", (request: ListingRequest) => {
  void list(request).then(
    (listing) => send({ kind: "listed", listing }),
    (error: unknown) =>
      send({ kind: "failed", message: error instanceof Error ? error.message : String(error) }),
  );
});
