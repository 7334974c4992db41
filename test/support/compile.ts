import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { cudaRoot, PROJECT_ROOT, tvmFfiRoot } from "./paths.js";

export interface FixtureOptions {
  /** The library is `lib<name>.so`. By default, the first source's name. */
  name?: string;
  /** More compiler and linker flags. */
  flags?: string[];
  /** Whether exported symbols carry their signature. Default: true. */
  metadata?: boolean;
}

/**
 * Compiles sources (absolute paths) into a shared library against the TVM-FFI under test, and
 * returns its path. The result is kept under build/, keyed by the sources, the headers beside
 * them, the flags and the TVM-FFI release. `.cu` files need nvcc.
 */
export function compileFixture(sources: string | string[], options: FixtureOptions = {}): string {
  const files = [sources].flat();
  const [first = ""] = files;
  const tvmFfi = tvmFfiRoot();
  const cuda = files.some((file) => file.endsWith(".cu")) ? cudaRoot() : undefined;
  const compiler = cuda ? join(cuda, "bin/nvcc") : (process.env["CXX"] ?? "c++");
  const flags = [
    ...["-std=c++17", "-O0", "-shared", `-I${tvmFfi}/include`],
    ...(cuda ? ["-Xcompiler=-fPIC", `-L${cuda}/lib`] : ["-fPIC", "-pthread"]),
    ...(options.metadata === false ? [] : ["-DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1"]),
    ...(options.flags ?? []),
    ...[`-L${tvmFfi}/lib`, "-ltvm_ffi", "-Xlinker", `-rpath=${tvmFfi}/lib`],
  ];

  const hash = createHash("sha256").update(JSON.stringify([compiler, flags]));
  const release = join(tvmFfi, "include/tvm/ffi/c_api.h");
  for (const file of [...files, ...files.flatMap(headersBeside), release]) {
    hash.update(basename(file)).update(readFileSync(file));
  }
  const folder = join(PROJECT_ROOT, "build/fixtures", hash.digest("hex").slice(0, 16));
  const library = join(folder, `lib${options.name ?? basename(first, extname(first))}.so`);
  if (!existsSync(library)) {
    mkdirSync(folder, { recursive: true });
    const staged = `${library}.${process.pid}.tmp`;
    execFileSync(compiler, [...files, ...flags, "-o", staged], {
      stdio: "pipe",
      env: { ...process.env, LD_PRELOAD: "" },
    });
    renameSync(staged, library);
  }
  return library;
}

function headersBeside(file: string): string[] {
  const names = readdirSync(dirname(file)).filter((name) => /\.(h|hpp|cuh|inc)$/.test(name));
  return names.sort().map((name) => join(dirname(file), name));
}
