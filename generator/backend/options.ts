import type { Diagnostic } from "../model/diagnostic.js";

export interface EmitOptions {
  /** Where the files will be written. It only serves to make paths relative. */
  outDirectory: string;
  /** By library name: absolute paths in the order to open them, the library itself last. */
  libraryFiles: Record<string, string[]>;
  naming: "preserve" | "camel";
  int64: "bigint" | "number";
  renames?: Record<string, string>;
  package?: PackageOptions;
  /** The npm project that the SDK is written into. Without one, its JavaScript is ES modules. */
  project?: HostProject;
}

export type ModuleFormat = "module" | "commonjs";

export interface HostProject {
  /** Where its package.json is. */
  folder: string;
  type: ModuleFormat;
}

/** The name and the version must be ones that npm allows. */
export interface PackageOptions {
  name: string;
  version?: string;
  /** More fields of package.json. */
  fields?: Record<string, unknown>;
  bundleLibraries: boolean;
  /** The root of the TVM-FFI installation whose `libtvm_ffi.so` goes into the package. */
  bundleTvmFfi?: string;
  /** The libraries of TVM's runtime that go into the package with it. */
  bundleTvmRuntime?: string[];
}

export interface TextFile {
  path: string;
  text: string;
}

export interface CopiedFile {
  path: string;
  copyFrom: string;
}

export interface EmitResult {
  /** Paths are relative to the output folder. Empty when a diagnostic is an error. */
  files: (TextFile | CopiedFile)[];
  diagnostics: Diagnostic[];
}
