import type { Matchers } from "../model/matcher.js";
import type { StatedContract } from "../model/stated-contracts.js";

export type { StatedContract };

/** How sources are compiled. At the top of a config, these hold for every library. */
export interface CompileSettings {
  /** Like `-I`. */
  includeDirectories?: string[];
  /** Like `-D`: `NAME` or `NAME=value`. */
  defines?: string[];
  /** More compiler flags, such as `-std=c++20`. */
  flags?: string[];
  /** A `compile_commands.json`, or the folder that holds it. */
  compileCommands?: string;
  /** A header that every source includes first, and that is parsed only once. */
  precompiledHeader?: string;
  /** The project's own tensor-checking classes, by qualified name; see docs/tensor-contracts.md. */
  matchers?: Matchers;
  /** What only `ffi-gen build` uses. */
  build?: BuildSettings;
}

export interface BuildSettings {
  /** For the host compiler, on C and C++ files. */
  hostFlags?: string[];
  /** For nvcc, on `.cu` files. */
  nvccFlags?: string[];
  /** For the link step, such as `-lcublas`. */
  linkFlags?: string[];
}

export interface LibraryConfig extends CompileSettings {
  /** Files, folders or globs. One that starts with `!` takes files away. */
  sources?: string | string[];
  /** The compiled library. In a list, the libraries that it needs come first. */
  lib?: string | string[];
  instances?: TemplateInstances;
}

/** Kernel templates that the sources do not export, and the C++ file that we write to do so. */
export interface TemplateInstances {
  /** Where the shim goes. It becomes one of the sources; end it in `.cu` for CUDA. */
  file: string;
  /** The headers that define the templates. */
  includes: string[];
  /** C++ expressions by exported name, such as `{ scale_f32: "scale<float>" }`. */
  exports: Record<string, string>;
}

/** Types in the notation of docs/config.md, such as `Array<int32>`. */
export interface SignatureOverride {
  /** By name. For a function that C++ leaves untyped, the whole list in order. */
  parameters?: Record<string, string>;
  result?: string;
}

export interface PackageConfig {
  name: string;
  version?: string;
  /** An SPDX expression, such as `MIT`. */
  license?: string;
  /** More fields of package.json, such as `repository`. */
  fields?: Record<string, unknown>;
  /** Copies the compiled libraries into the package. */
  bundleLibraries?: boolean;
  /** Copies `libtvm_ffi`, with its licence and notice, into the package. */
  bundleTvmFfi?: boolean;
}

/** Relative paths start at the config file's folder. */
export interface Config extends LibraryConfig {
  /** The SDK's folder. */
  out?: string;
  /** Several libraries in one SDK, by name, in place of `sources`, `lib` and `instances`. */
  libraries?: Record<string, LibraryConfig>;
  /** Only these registered names; `*` stands for any text. */
  include?: string[];
  /** None of these registered names; `*` stands for any text. */
  exclude?: string[];
  /** SDK names by registered name or type key. */
  renames?: Record<string, string>;
  /** Default: `"preserve"`. */
  naming?: "preserve" | "camel";
  /** The type of 64-bit results. Default: `"bigint"`. */
  int64?: "bigint" | "number";
  /** Kinds of module that the sources do not describe, with the signature of each function. */
  modules?: Record<string, Record<string, SignatureOverride>>;
  /**
   * By function name, `<type key>.<member>`, `<type key>.constructor` or `<module kind>.<function>`.
   * A field takes a type, the rest a signature.
   */
  types?: Record<string, string | SignatureOverride>;
  /** By function, named as in `types`, then by parameter. Checked on every call. */
  contracts?: Record<string, Record<string, StatedContract>>;
  /** Classes and functions whose asynchronous calls may overlap; `*` stands for any text. */
  threadSafe?: string[];
  /** Makes the SDK an npm package. */
  package?: string | PackageConfig;
}

/** Gives a config file its types. */
export function defineConfig(config: Config): Config {
  return config;
}
