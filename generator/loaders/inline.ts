import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { BoundFunction } from "@ffi-gen/runtime";
import { loadProject, UsageError, type Library } from "../config/project.js";
import { InputError } from "../model/diagnostic.js";
import { digest } from "../support/digest.js";
import { didYouMean } from "../support/suggestion.js";
import { requireCache, sourceModule } from "./module.js";

export interface InlineOptions<Name extends string = string> {
  /** C++ source text. */
  cpp?: string;
  /** CUDA source text. */
  cuda?: string;
  /** The C++ functions to export, such as `add` or `demo::add`. The text may export more itself. */
  functions?: readonly Name[];
  /** Compiler and linker flags, one word each. Relative paths start at the working folder. */
  flags?: readonly string[];
}

/** A function is exported without its namespaces. */
type Unqualified<Name extends string> = Name extends `${string}::${infer Rest}`
  ? Unqualified<Rest>
  : Name;

export type InlineModule<Name extends string = string> = Record<Unqualified<Name>, BoundFunction>;

const INCLUDES = [
  ...["container/array", "container/map", "container/shape", "container/tensor", "container/tuple"],
  ...["container/variant", "dtype", "error", "extra/c_env_api", "function", "optional", "string"],
];
const PRELUDE = INCLUDES.map((name) => `#include <tvm/ffi/${name}.h>\n`).join("");
const FILES = { cpp: "inline.cc", cuda: "inline.cu" };
const FUNCTION_NAME = /^(::)?([A-Za-z_]\w*::)*[A-Za-z_]\w*$/;
const STRING_OR_COMMENT = /"(?:\\.|[^"\\\n])*"|\/\/.*|\/\*[^]*?\*\//g;
/** Not a variable of that name, nor a member. */
const FUNCTION_OR_CALL = /(?<![\w.]|->)\w+(?=\s*\()/g;
const RUNTIME = "@ffi-gen/runtime/v1";

export async function loadInline(options: InlineOptions): Promise<InlineModule> {
  checkOptions(options);
  const cache = requireCache();
  const texts = withExports(options);
  const folder = cache.folder(digest("inline", texts));
  const sources = Object.keys(texts).map((name) => join(folder, name));
  for (const [name, text] of Object.entries(texts)) await writeOnce(join(folder, name), text);
  // As a forced include it leaves the text its own line numbers, and is precompiled only once.
  const precompiledHeader = join(cache.folder(digest("prelude", PRELUDE)), "prelude.h");
  await writeOnce(precompiledHeader, PRELUDE);

  const settings = { flags: [...(options.flags ?? [])], precompiledHeader };
  const project = await loadProject({ settings, cwd: process.cwd(), configFile: false });
  const library = { ...(project.libraries[0] as Library), name: "inline" };
  const built = await sourceModule({ project, library, sources }).catch((error: unknown) => {
    throw error instanceof InputError ? withShortPaths(error, folder) : error;
  });

  // No package resolves from the cache.
  const code = built.code.replace(`"${RUNTIME}"`, () =>
    JSON.stringify(import.meta.resolve(RUNTIME)),
  );
  const file = join(cache.folder(built.library.key), `${digest(code)}.mjs`);
  await writeOnce(file, code);
  const { load, ...members } = (await import(pathToFileURL(file).href)) as { load: () => void };
  load();
  // An SDK has a `load` of its own, and so renames the text's.
  if (!options.functions?.some((each) => shortName(each) === "load")) return members;
  const { load_: own, ...others } = members as InlineModule;
  return { ...others, load: own as BoundFunction };
}

function shortName(qualified: string): string {
  return qualified.split("::").at(-1) ?? "";
}

/** The text of each source file. A function is exported from the C++ text if that declares it. */
function withExports({ cpp, cuda, functions = [] }: InlineOptions): Record<string, string> {
  const functionsIn = (text = ""): Set<string> =>
    new Set(text.replace(STRING_OR_COMMENT, " ").match(FUNCTION_OR_CALL));
  const [inCpp, inCuda] = [functionsIn(cpp), functionsIn(cuda)];
  const texts: Record<string, string> = {};
  // The blank line ends a comment that a backslash continues.
  if (cpp !== undefined) texts[FILES.cpp] = `${cpp}\n\n`;
  if (cuda !== undefined) texts[FILES.cuda] = `${cuda}\n\n`;
  for (const qualified of new Set(functions)) {
    const name = shortName(qualified);
    const isCudas = cpp === undefined || (inCuda.has(name) && !inCpp.has(name));
    texts[isCudas ? FILES.cuda : FILES.cpp] +=
      `TVM_FFI_DLL_EXPORT_TYPED_FUNC(${name}, ${qualified});\n`;
  }
  return texts;
}

function checkOptions(options: unknown): void {
  const reject = (message: string, remedy = "Pass { cpp, cuda, functions, flags }."): never => {
    throw new UsageError(`loadInline: ${message}`, remedy);
  };
  if (typeof options !== "object" || options === null) reject("the argument must be an object");
  const { cpp, cuda, functions = [], flags = [], ...others } = options as Record<string, unknown>;
  for (const key of Object.keys(others)) {
    reject(`there is no option ${key}`, didYouMean(key, ["cpp", "cuda", "functions", "flags"]));
  }
  if (cpp === undefined && cuda === undefined) reject("neither cpp nor cuda is given");
  for (const [key, text] of Object.entries({ cpp, cuda })) {
    if (text !== undefined && typeof text !== "string") reject(`${key} must be a string`);
  }
  for (const [key, list] of Object.entries({ functions, flags })) {
    const isTexts = Array.isArray(list) && list.every((each) => typeof each === "string");
    if (!isTexts) reject(`${key} must be a list of strings`);
  }
  for (const name of (functions as string[]).filter((each) => !FUNCTION_NAME.test(each))) {
    reject(
      `${JSON.stringify(name)} is not the name of a C++ function`,
      "Export a template's instance in the text: TVM_FFI_DLL_EXPORT_TYPED_FUNC(name, f<float>).",
    );
  }
}

/** For a file whose path decides its content. Writing it again would disturb a running compiler. */
async function writeOnce(path: string, text: string): Promise<void> {
  if (existsSync(path)) return;
  const { replaceFile } = await import("../support/output/write.js");
  const { withFolderLock } = await import("../support/output/lock.js");
  await withFolderLock(join(path, ".."), () => replaceFile(path, text));
}

/** `inline.cc:3:5` reads as a place in the caller's text. The cache's path and the command do not. */
function withShortPaths({ diagnostics }: InputError, folder: string): InputError {
  return new InputError(
    diagnostics.map(({ message, remedy, ...rest }) => ({
      ...rest,
      message: message.replaceAll(`${folder}/`, ""),
      ...(rest.code !== "build-failed" && { remedy }),
    })),
  );
}
