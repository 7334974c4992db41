import { existsSync, realpathSync } from "node:fs";
import { offerTvmFfi } from "../core/addon.js";
import { FfiError } from "../core/errors.js";
import { handleOf } from "../core/handle-owner.js";
import { TVM_FFI_LIBRARY } from "../core/locate.js";
import { type Module, openLibraries } from "../objects/module.js";
import { sdkBuiltins } from "./builtins.js";

/** A library and its dependencies, open. */
export interface OpenFiles {
  /** The library's own module first. */
  readonly modules: readonly Module[];
  /** What `ffi-gen build` recorded, by "symbol", "global" or "class", a space and a name. */
  readonly checksums: Readonly<Record<string, string | undefined>>;
}

function open(paths: readonly string[]): OpenFiles {
  // The SDK of TVM-FFI itself is served by whichever copy the process uses.
  const tvmFfi = paths.find((path) => path.endsWith(`/${TVM_FFI_LIBRARY}`));
  if (tvmFfi) offerTvmFfi(tvmFfi);
  const modules = openLibraries(paths.filter((path) => path !== tvmFfi)).reverse();
  const table = modules[0] && sdkBuiltins.interfaceChecksums(modules[0]);
  return { modules, checksums: JSON.parse(table ?? "{}") as OpenFiles["checksums"] };
}

function isSameFile(a: string, b: string): boolean {
  return a === b || (existsSync(a) && existsSync(b) && realpathSync(a) === realpathSync(b));
}

function isSameLibrary({ modules: [a] }: OpenFiles, { modules: [b] }: OpenFiles): boolean {
  return handleOf(a).low === handleOf(b).low && handleOf(a).high === handleOf(b).high;
}

/** The files behind one library of an SDK: dependencies first, the library itself last. */
export class LibraryFiles {
  /** Where the library is, once it is open. */
  #path: string | undefined;
  #opened: OpenFiles | undefined;
  /** Once a function is bound, the library cannot be exchanged for another. */
  isInUse = false;

  /** `locate` turns one of `files`, as the SDK names it, into an absolute path. */
  constructor(
    private readonly files: readonly string[],
    private readonly locate: (file: string) => string,
  ) {}

  get path(): string | undefined {
    return this.#path;
  }

  get opened(): OpenFiles {
    return this.#opened ?? this.load();
  }

  /** Opens the file that is at `path` now. After an error, nothing has changed. */
  load(path = this.#path ?? this.files.slice(-1).map(this.locate)[0]): OpenFiles {
    const inUse = this.isInUse ? this.#path : undefined;
    const reject = (reason: string): never => {
      throw new FfiError("LibraryError", `Cannot load ${path}: ${reason}`);
    };
    if (inUse && !isSameFile(path ?? inUse, inUse)) {
      reject(`this SDK already calls ${inUse}. Call load() before any other function.`);
    }
    if (inUse && !existsSync(inUse)) return this.opened;
    const opened = open(path ? [...this.files.slice(0, -1).map(this.locate), path] : []);
    if (inUse && !isSameLibrary(opened, this.opened)) {
      reject(
        "it has been rebuilt, and this SDK already calls the earlier build. " +
          "Restart the process, or import the SDK anew.",
      );
    }
    this.#path = path;
    return (this.#opened = opened);
  }
}
