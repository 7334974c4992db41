import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { offerTvmFfi } from "../core/addon.js";
import { defineMember } from "../core/define-member.js";
import { describeValue } from "../core/errors.js";
import { isObject } from "../core/guards.js";
import { memo } from "../core/memo.js";
import { SdkClasses } from "../objects/class-registry.js";
import { type Library, SdkLibrary } from "./library.js";

/** The build fills this in from package.json. */
declare const RUNTIME_VERSION: string;

export interface SdkOptions {
  /** The file that paths are relative to, as a path or a URL. By default, the caller's. */
  readonly url?: string;
  /** The oldest runtime that has all that this SDK uses. */
  readonly runtime: string;
  /** A libtvm_ffi that ships with the SDK. */
  readonly tvmFfi?: string;
  /**
   * The project's folder, relative to `url`, as generated. With it the files are still found once a
   * compiler or bundler has moved the SDK within the project.
   */
  readonly packageRoot?: string;
  /** How integers inside an `Any` come back. */
  readonly int64?: "bigint" | "number";
}

export interface Sdk {
  /** `files` open in order on first use: dependencies first, the library itself last. */
  library(name: string, files: readonly string[]): Library;
  /** A namespace whose members are each made when first asked for. */
  lazyNamespace(names: readonly string[], describe: () => Record<string, () => unknown>): object;
  load(path?: string | Readonly<Record<string, string | undefined>>): void;
}

/** Emitted code cannot name its own file in a way that compiles both as ESM and as CommonJS. */
function fileOfCaller(): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 1;
    Error.prepareStackTrace = (_error, sites) => sites[0]?.getFileName();
    const holder: { stack?: string } = {};
    Error.captureStackTrace(holder, defineSdk);
    return holder.stack ?? resolve("sdk");
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

function isNewerThanRuntime(version: string): boolean {
  const ours = RUNTIME_VERSION.split(".").map((part) => parseInt(part));
  const differences = version.split(".").map((part, index) => parseInt(part) - (ours[index] ?? 0));
  return (differences.find(Boolean) ?? 0) > 0;
}

function locateFile(folder: string, file: string, packageRoot: string | undefined): string {
  const path = resolve(folder, file);
  if (packageRoot === undefined || existsSync(path)) return path;
  const inProject = relative(resolve(folder, packageRoot), path);
  for (let root = folder; root !== dirname(root); root = dirname(root)) {
    const moved = join(root, inProject);
    if (existsSync(join(root, "package.json")) && existsSync(moved)) return moved;
  }
  return path;
}

export function defineSdk(options: SdkOptions): Sdk {
  const url = options.url ?? fileOfCaller();
  const folder = dirname(url.startsWith("file:") ? fileURLToPath(url) : url);
  if (isNewerThanRuntime(options.runtime)) {
    throw new Error(
      `The SDK in ${folder} needs @ffi-gen/runtime ${options.runtime} or newer, but ${RUNTIME_VERSION} is installed.`,
    );
  }
  const locate = (file: string): string => locateFile(folder, file, options.packageRoot);
  if (options.tvmFfi) offerTvmFfi(locate(options.tvmFfi));
  const registry = new SdkClasses(options.int64 === "number");
  const libraries = new Map<string, SdkLibrary>();
  const lazyMembers: (() => void)[] = [];
  const names = (): string => [...libraries.keys()].join(", ");

  return {
    library(name, files) {
      const library = new SdkLibrary(() => files.map(locate), registry);
      libraries.set(name, library);
      return library;
    },
    lazyNamespace(members, describe) {
      let makers: Record<string, () => unknown> | undefined;
      const namespace = {};
      const make = memo((name: string) => {
        const value = (makers ??= describe())[name]?.();
        // It fails on a frozen namespace, where the getter stays.
        Reflect.defineProperty(namespace, name, { value, writable: true });
        return value;
      });
      for (const name of members) {
        const get = (): unknown => make(name);
        const set = (value: unknown): void => {
          // Made first, or load() would make it later and overwrite this.
          get();
          defineMember(namespace, name, value);
        };
        Object.defineProperty(namespace, name, { get, set, enumerable: true, configurable: true });
        lazyMembers.push(get);
      }
      return namespace;
    },
    load(path: unknown) {
      // The libraries check only what has been made. Making a namespace adds to this list.
      for (const make of lazyMembers) make();
      if (path === undefined) return libraries.forEach((library) => library.load());
      if (typeof path === "string" && libraries.size === 1)
        return libraries.forEach((library) => library.load(resolve(path)));
      if (!isObject(path)) {
        const wanted =
          libraries.size === 1 ? "a string" : `an object that gives paths by library (${names()})`;
        throw new TypeError(`load: parameter path must be ${wanted}, got ${describeValue(path)}`);
      }
      for (const [name, file] of Object.entries(path as Record<string, string | undefined>)) {
        const library = libraries.get(name);
        if (!library)
          throw new TypeError(`load: this SDK has no library ${name}; it has ${names()}`);
        library.load(file && resolve(file));
      }
    },
  };
}
