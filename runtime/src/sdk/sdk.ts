import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { offerTvmFfi } from "../core/addon.js";
import { defineMember } from "../core/define-member.js";
import { describeValue, FfiError } from "../core/errors.js";
import { isObject } from "../core/guards.js";
import { adviceForMissingFile, fileOfCaller, locateSdkFile, toPath } from "../core/load-paths.js";
import { memo } from "../core/memo.js";
import { SdkClasses } from "../objects/class-registry.js";
import { LibraryFiles } from "./library-files.js";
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

function isNewerThanRuntime(version: string): boolean {
  const ours = RUNTIME_VERSION.split(".").map((part) => parseInt(part));
  const differences = version.split(".").map((part, index) => parseInt(part) - (ours[index] ?? 0));
  return (differences.find(Boolean) ?? 0) > 0;
}

export function defineSdk(options: SdkOptions): Sdk {
  const { url, tvmFfi, packageRoot } = options;
  const sdkFile = url === undefined ? fileOfCaller(defineSdk) : toPath(url);
  if (isNewerThanRuntime(options.runtime)) {
    throw new Error(
      `The SDK in ${dirname(sdkFile)} needs @ffi-gen/runtime ${options.runtime} or newer, but ${RUNTIME_VERSION} is in use. The first copy that a thread loads serves all its SDKs: update that one, or run "npm dedupe".`,
    );
  }
  const locate = (file: string): string => {
    const path = locateSdkFile(sdkFile, file, packageRoot);
    const advice = !existsSync(path) && adviceForMissingFile(sdkFile);
    if (!advice) return path;
    throw new FfiError("LibraryError", `Cannot open ${path}: there is no such file. ${advice}`);
  };
  if (tvmFfi) offerTvmFfi(() => locate(tvmFfi));
  const registry = new SdkClasses(options.int64 === "number");
  const libraries = new Map<string, SdkLibrary>();
  const lazyMembers: (() => void)[] = [];
  const names = (): string => [...libraries.keys()].join(", ");

  return {
    library(name, files) {
      const library = new SdkLibrary(new LibraryFiles(files, locate), registry);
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
      const given = new Map(Object.entries(path as Record<string, string | undefined>));
      for (const name of given.keys()) {
        if (libraries.has(name)) continue;
        throw new TypeError(`load: this SDK has no library ${name}; it has ${names()}`);
      }
      // Those with a path go first, as the others may be linked against them.
      for (const [name, library] of libraries) {
        const file = given.get(name);
        if (file) library.load(resolve(file));
      }
      for (const [name, library] of libraries) if (!given.get(name)) library.load();
    },
  };
}
