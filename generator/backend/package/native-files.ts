import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { inputError } from "../../model/diagnostic.js";
import type { NativePaths } from "../bindings/bindings.js";
import type { CopiedFile, EmitOptions } from "../options.js";
import { contains, relativePath } from "../text/paths.js";

export const TVM_FFI_LIBRARY = "libtvm_ffi.so";

/** Where the SDK will look for native code, and the files to copy so that it finds it there. */
export function locateNativeFiles(
  libraryNames: string[],
  options: EmitOptions,
): NativePaths & { copies: CopiedFile[] } {
  const copies = new Map<string, string>();
  // One folder for all, where libraries that look beside themselves find each other.
  const bundle = (file: string, path = `native/${basename(file)}`): string => {
    const other = copies.get(path) ?? file;
    if (other !== file) {
      throw inputError({
        code: "bundle-collision",
        message: `${other} and ${file} would both be ${path} in the package`,
        remedy: "Give the libraries different file names.",
      });
    }
    if (!existsSync(file)) {
      throw inputError({
        code: "missing-library",
        message: `cannot bundle ${file}: there is no such file`,
        remedy: "Build the library first.",
      });
    }
    copies.set(path, file);
    return `./${path}`;
  };

  const filesOf = new Map(Object.entries(options.libraryFiles));
  const libraries = new Map(
    libraryNames.map((name) => {
      const files = filesOf.get(name) ?? [];
      if (!options.package?.bundleLibraries) {
        return [name, files.map((file) => pathAtRunTime(options.outDirectory, file))];
      }
      if (files.length > 0) return [name, files.map((file) => bundle(file))];
      throw inputError({
        code: "missing-library",
        message: `cannot bundle the library ${name}: its file is not known`,
        remedy: "Name it with --lib, or with `lib` in the config.",
      });
    }),
  );

  const root = options.package?.bundleTvmFfi;
  let tvmFfi: string | undefined;
  if (root !== undefined) {
    tvmFfi = bundle(join(root, "lib", TVM_FFI_LIBRARY));
    for (const file of findLicences(root)) bundle(file, `native/tvm-ffi/${basename(file)}`);
  }
  for (const file of options.package?.bundleTvmRuntime ?? []) {
    bundle(file);
    for (const licence of tvmLicences(file)) bundle(licence, `native/tvm/${basename(licence)}`);
  }
  return {
    libraries,
    tvmFfi,
    copies: [...copies].map(([path, copyFrom]) => ({ path, copyFrom })),
  };
}

/** Node resolves symbolic links in a module's path, so `..` starts from the real folder. */
function pathAtRunTime(outDirectory: string, file: string): string {
  let shared = outDirectory;
  while (!contains(shared, file)) shared = dirname(shared);
  // Links in the library's own path are kept: they may point elsewhere on another machine.
  const target = join(followLinks(shared), relative(shared, file));
  return relativePath(followLinks(outDirectory), target);
}

/** Resolves the part of the path that exists. */
function followLinks(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(followLinks(dirname(path)), basename(path));
}

const LICENCE_FILES = ["LICENSE", "NOTICE"];

/** Where the wheel that installed the Python package in `root` may keep its licence. */
function wheelFolders(root: string): string[] {
  const prefixes = [`${basename(root)}-`, `apache_${basename(root)}-`];
  return readdirSync(dirname(root))
    .filter((name) => name.endsWith(".dist-info") && prefixes.some((each) => name.startsWith(each)))
    .sort()
    .flatMap((name) => [join(dirname(root), name, "licenses"), join(dirname(root), name)]);
}

export function licencesIn(folder: string): string[] {
  return LICENCE_FILES.map((name) => join(folder, name)).filter(existsSync);
}

/** Those of a library of TVM's runtime, in a wheel or in an SDK package. */
export function tvmLicences(library: string): string[] {
  const folders = [...wheelFolders(join(library, "../..")), join(library, "../tvm")];
  return folders.map(licencesIn).find((files) => files.length > 0) ?? [];
}

/** Apache-2.0 requires the licence and the notice with every copy of TVM-FFI. */
export function findLicences(root: string): string[] {
  const folders = [
    ...wheelFolders(root),
    root,
    ...["licenses", "doc"].map((shared) => join(root, "share", shared, "tvm-ffi")),
  ];
  const found = folders.map(licencesIn).find((files) => files.length === LICENCE_FILES.length);
  if (found) return found;
  throw inputError({
    code: "missing-licence",
    message: `cannot bundle ${TVM_FFI_LIBRARY} without TVM-FFI's LICENSE and NOTICE`,
    notes: folders.map((folder) => ({ message: `tried ${folder}` })),
    remedy: `Copy both files into ${root}, or use the apache-tvm-ffi wheel.`,
  });
}
