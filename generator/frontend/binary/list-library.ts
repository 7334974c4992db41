import { fork } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { inputError, type InputError } from "../../model/diagnostic.js";
import { makeScratchFolder, removeScratchFolder } from "../../support/scratch.js";
import { readSharedLibrary } from "./elf.js";
import type { Probe } from "./kernels/probe.js";
import type { ChildMessage, Listing, ListingRequest, SetUp } from "./listing.js";

export interface OpenOptions {
  /** How long the libraries may take to open and describe themselves. */
  timeLimitSeconds?: number;
  /** Functions without parameters to call once the libraries are open. */
  setUps?: SetUp[];
  probes?: Probe[];
}

const CHILD = new URL("../../../dist/frontend/binary/child.js", import.meta.url);
const DEFAULT_TIME_LIMIT_SECONDS = 120;
const TVM_FFI_SONAME = "libtvm_ffi.so";
/** The metadata and the doc of an export are functions with this prefix too. */
const EXPORT_SYMBOL = /^__tvm_ffi_(?!_metadata_|_doc_)(.+)$/s;
const KEPT_OUTPUT_CHARACTERS = 4000;

/** The names of the TVM-FFI exports among a library's functions. */
export function exportNames(functions: string[]): string[] {
  return [...new Set(functions.flatMap((symbol) => EXPORT_SYMBOL.exec(symbol)?.[1] ?? []))];
}

/** Opens `files` in order in a child process, and lists what they offer. */
export async function listLibrary(files: string[], options: OpenOptions = {}): Promise<Listing> {
  const libraries = files.map((file) => ({ path: resolve(file), ...readSharedLibrary(file) }));
  const functions = libraries.at(-1)?.functions ?? [];
  const request: ListingRequest = {
    files: libraries.map(({ path, soname }) => ({
      path,
      isTvmFfi: soname?.startsWith(TVM_FFI_SONAME) ?? false,
    })),
    probes: options.probes ?? [],
    setUps: options.setUps ?? [],
    symbols: exportNames(functions),
  };
  const seconds = options.timeLimitSeconds ?? DEFAULT_TIME_LIMIT_SECONDS;
  const tvmFfi = request.files.find(({ isTvmFfi }) => isTvmFfi);
  if (!tvmFfi) return askChild(request, process.env, seconds);

  // A process holds one libtvm_ffi, so the runtime must open this very file.
  const root = makeScratchFolder();
  try {
    mkdirSync(join(root, "lib"));
    symlinkSync(tvmFfi.path, join(root, "lib", TVM_FFI_SONAME));
    return await askChild(request, { ...process.env, FFI_GEN_TVM_FFI_DIR: root }, seconds);
  } finally {
    removeScratchFolder(root);
  }
}

function askChild(
  request: ListingRequest,
  env: NodeJS.ProcessEnv,
  seconds: number,
): Promise<Listing> {
  const child = fork(CHILD, { env, execArgv: [], stdio: ["ignore", "ignore", "pipe", "ipc"] });
  let subject = "TVM-FFI";
  let activity = `opening ${subject}`;
  let output = "";
  let timer: NodeJS.Timeout | undefined;
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    output = (output + text).slice(0, KEPT_OUTPUT_CHARACTERS);
  });

  return new Promise<Listing>((succeed, fail) => {
    timer = setTimeout(() => fail(hang(activity, seconds)), seconds * 1000);
    child.on("error", (error) => fail(notOpened(subject, error.message)));
    child.on("close", (status, signal) => {
      fail(crash(activity, signal ?? `exit status ${status}`, output));
    });
    child.on("message", (message: ChildMessage) => {
      if (message.kind === "opening") activity = `opening ${(subject = message.path)}`;
      else if (message.kind === "calling") activity = `calling ${message.name}`;
      else if (message.kind === "failed") fail(notOpened(subject, message.message));
      else succeed(message.listing);
    });
    child.send(request);
  }).finally(() => {
    clearTimeout(timer);
    // Killed, not awaited: a library's destructors may hang too.
    child.kill("SIGKILL");
    child.stderr?.destroy();
  });
}

function notOpened(subject: string, reason: string): InputError {
  const lacksDependency = /undefined symbol|cannot open shared object/.test(reason);
  return inputError({
    code: "library-not-opened",
    message: (reason.includes(subject) ? reason : `cannot open ${subject}: ${reason}`).trim(),
    ...(lacksDependency && {
      remedy: "Name the library that it needs before it, or put its folder in LD_LIBRARY_PATH.",
    }),
  });
}

function crash(activity: string, cause: string, output: string): InputError {
  const lines = output.split("\n").filter((line) => line.trim() !== "");
  // Backtraces are left out: the other lines say what went wrong.
  const said = lines
    .filter((line) => !/^\s*(File "|Traceback|Native backtrace|ffi-gen: SIG|#\d+ )/.test(line))
    .slice(0, 6);
  return inputError({
    code: "library-crashed",
    message: `${activity} ended the process (${cause})`,
    notes: said.map((line) => ({ message: `it printed: ${line.trim()}` })),
    remedy: "Check its static initialisers, and that it was built for this TVM-FFI release.",
  });
}

function hang(activity: string, seconds: number): InputError {
  return inputError({
    code: "library-hung",
    message: `${activity} took longer than the limit of ${seconds} seconds`,
    remedy: "Check what its static initialisers wait for.",
  });
}
