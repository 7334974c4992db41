import { join } from "node:path";
import { readSources, type ReadOptions } from "../../generator/frontend/cpp/parse/index.js";
import { temporaryFolder, writeFiles, type Files } from "../support/folders.js";

/** The least of TVM-FFI that a source can export with: a C symbol. It parses in no time. */
export const exporting = (name: string): string =>
  `extern "C" int __tvm_ffi_${name}(void*, const TVMFFIAny*, int, TVMFFIAny*) { return 0; }\n`;

export const when = (condition: string, name: string): string =>
  `#if ${condition}\n${exporting(name)}#endif\n`;

export const C_API = "#include <tvm/ffi/c_api.h>\n";

/** A guarded header that declares TVM-FFI's C API. */
export const header = (text = ""): string => `#pragma once\n${C_API}${text}\n`;

/** Sources in a folder of their own, with a cache of their own. */
export function project(files: Files, settings: Partial<ReadOptions> = {}) {
  const root = temporaryFolder(files);
  const path = (name: string) => join(root, name);
  const sources = Object.keys(files).filter((name) => /\.(cc|cu)$/.test(name));
  const options = {
    includeDirectories: [path("first"), path("include")],
    defines: [],
    flags: [],
    jobs: 1,
    cacheDirectory: path("cache"),
    ...settings,
  };
  return {
    path,
    options,
    write: (changes: Files) => writeFiles(root, changes),
    async read(overrides: Partial<ReadOptions> = {}) {
      const result = await readSources(sources.map(path), { ...options, ...overrides });
      const { bindings, diagnostics, findings } = result;
      const fingerprint = JSON.stringify([bindings, diagnostics, findings]);
      return { ...result, fingerprint, names: bindings.functions.map(({ name }) => name) };
    },
  };
}
