import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import {
  isMismatch,
  readCompiledLibrary,
  verifyLibrary,
  type Comparison,
} from "../../generator/frontend/binary/index.js";
import { sortedBy } from "../../generator/model/collections.js";
import type { Bindings } from "../../generator/model/model.js";
import {
  readSources,
  type ReadOptions,
  type ReadResult,
} from "../../generator/frontend/cpp/parse/index.js";
import { PACKAGE_ROOT } from "../../generator/toolchain/index.js";
import { createPreprocessor } from "./preprocessor.js";
import { TVM_LIBRARIES } from "./releases.js";
import {
  countComparisons,
  describeComparisons,
  describeErrors,
  describeWarnings,
  isRecorded,
  type Outcome,
} from "./table.js";
import { checkTvmSdk } from "./tvm-sdk.js";

/** A source tree of the same release as the wheel, and the flags that find its LLVM headers. */
export interface TvmSources {
  folder: string;
  flags: string[];
}

interface Checked {
  outcome: Outcome;
  bindings: Bindings;
}

export const TVM_HEADER: string = join(PACKAGE_ROOT, "scripts", "corpus", "tvm-pch.h");
const LEAST_PERCENT_FOUND = 99;

/** The files that the wheel's build compiles into each library, as its CMake files list them. */
const RUNTIME_SOURCES = [
  "src/runtime/*.cc",
  "src/runtime/{vm,memory,rpc,extra/disco,extra/disco/distributed}/*.cc",
  "src/runtime/extra/contrib/{random/random,sort/sort}.cc",
];
const COMPILER_SOURCES = [
  "src/{arith,sym,ir,relax,s_tir,script,support,target,te,tirx,topi}/**/*.cc",
  "src/backend/*/{codegen,op,transform,transforms}/**/*.cc",
];
const NOT_BUILT = [
  "src/relax/backend/contrib/*/*.cc",
  "src/backend/vulkan/codegen/!(target_kind|vulkan_fallback_module).cc",
];

/** Targets: 99% of the registered names are found, none differs, and the SDK compiles and runs. */
export async function checkTvm(
  wheel: string,
  options: Partial<ReadOptions>,
  full?: TvmSources,
): Promise<Outcome> {
  const libraries = TVM_LIBRARIES.map((name) => join(wheel, "lib", name));
  const { outcome, bindings } = full
    ? await readWholeTree(full, libraries, options)
    : await readWheel(wheel, libraries, options);
  const sdk = await checkTvmSdk(bindings, libraries);
  outcome.notes.push(...sdk.notes);
  outcome.misses.push(...sdk.misses);
  return outcome;
}

async function readWholeTree(
  { folder, flags }: TvmSources,
  libraries: string[],
  options: Partial<ReadOptions>,
): Promise<Checked> {
  const files = listSources(folder, [...RUNTIME_SOURCES, ...COMPILER_SOURCES]);
  const read = await readSources(files, {
    ...tvmFlags(folder, flags),
    precompiledHeader: TVM_HEADER,
    ...options,
  });
  const { comparisons } = await verifyLibrary(read.bindings, libraries);
  return { outcome: judge("apache-tvm", comparisons, read), bindings: read.bindings };
}

/** The wheel has only src/runtime, and lacks headers that most of those files include. */
async function readWheel(
  wheel: string,
  libraries: string[],
  options: Partial<ReadOptions>,
): Promise<Checked> {
  const preprocess = createPreprocessor();
  const shipped = listSources(wheel, RUNTIME_SOURCES);
  const files = shipped.filter((file) => "exports" in preprocess(file, tvmFlags(wheel)));
  const read = await readSources(files, { ...tvmFlags(wheel), ...options });
  const { comparisons } = await verifyLibrary(read.bindings, libraries);

  // Of the libraries' names, these files can be expected to give those that stand in their text.
  const text = files.map((file) => readFileSync(file, "utf8")).join("");
  const written = new Set([...text.matchAll(/\.def\w*\(\s*"([^"]+)"/g)].map(([, name]) => name));
  const expected = comparisons.filter(
    ({ status, name }) => status !== "not-in-sources" || written.has(name),
  );
  const outcome = judge("apache-tvm (wheel only)", expected, read);
  outcome.notes.push(
    `NOT RUN on all of TVM: only ${files.length} of the wheel's ${shipped.length} runtime sources ` +
      "have their headers. The SDK takes the rest from metadata. Give --tvm-sources.",
  );
  const compiled = await readCompiledLibrary(libraries);
  return { outcome, bindings: overlay(compiled.bindings, read.bindings) };
}

export function listCompilerSources(root: string): string[] {
  return listSources(root, COMPILER_SOURCES);
}

function listSources(root: string, patterns: string[]): string[] {
  return globSync(patterns, { cwd: root, absolute: true, ignore: NOT_BUILT }).sort();
}

function judge(title: string, comparisons: Comparison[], read: ReadResult): Outcome {
  const recorded = comparisons.filter(isRecorded);
  const isMiss = ({ kind, status }: Comparison): boolean =>
    status === "not-in-sources" && (kind === "function" || kind === "class");
  const mismatched = recorded.filter((each) => isMismatch(each) && !isMiss(each));
  const counts = countComparisons(title, recorded).filter(({ registered }) => registered > 0);
  const tooFew = counts
    .filter(({ found, registered }) => found * 100 < registered * LEAST_PERCENT_FOUND)
    .map((row) => `${row.title}: under ${LEAST_PERCENT_FOUND}% of the names were found`);
  return {
    counts,
    notes: [
      ...describeWarnings(read.diagnostics),
      ...describeComparisons(recorded.filter((each) => !mismatched.includes(each))),
    ],
    misses: [...describeErrors(read.diagnostics), ...describeComparisons(mismatched), ...tooFew],
  };
}

export function tvmFlags(root: string, flags: string[] = []): ReadOptions {
  return {
    includeDirectories: ["include", "3rdparty/compiler-rt"].map((each) => join(root, each)),
    defines: ["NDEBUG"],
    flags: ["-std=c++20", ...flags],
  };
}

/** What the sources say, where they say anything, and the metadata for the rest. */
function overlay(compiled: Bindings, read: Bindings): Bindings {
  const replace = <T>(base: T[], better: T[], key: (item: T) => string): T[] => {
    const merged = new Map([...base, ...better].map((item) => [key(item), item]));
    return sortedBy(merged.values(), key);
  };
  const described = read.classes.filter(({ reflected }) => reflected);
  return {
    ...read,
    functions: replace(compiled.functions, read.functions, ({ name }) => name),
    classes: replace([...read.classes, ...compiled.classes], described, ({ typeKey }) => typeKey),
  };
}
