// Times loadInline beside tvm_ffi.cpp.load_inline: with an empty cache, after an edit, and cached.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../generator/support/environment.js";
import { median, printRows, ratioRow, repeat, run } from "../measure.js";

const ROUNDS = 3;
const CACHED_RUNS = 7;

const OURS = [process.execPath, join(PACKAGE_ROOT, "bench/inline/ours.mjs")] as const;
const PEER = [
  join(PACKAGE_ROOT, ".venv/bin/python"),
  join(PACKAGE_ROOT, "bench/inline/peer.py"),
] as const;

const text = (edition: number): string => `int64_t step(int64_t x) { return x + ${edition}; }`;

function measure([program, script]: readonly [string, string]): Record<
  keyof typeof TITLES,
  number
> {
  const cache = mkdtempSync(join(tmpdir(), "ffi-gen-bench-"));
  const load = (...editions: number[]): { whole: number; each: number[] } => {
    const env = { FFI_GEN_CACHE_DIR: cache, TVM_FFI_CACHE_DIR: cache };
    const { seconds, stderr } = run(program, [script, ...editions.map(text)], env);
    return { whole: seconds, each: JSON.parse(stderr.trim().split("\n").at(-1) ?? "") as number[] };
  };
  try {
    const [cold = NaN, edit = NaN] = load(0, 1).each;
    const editedProgram = load(2).whole;
    const cached = repeat(CACHED_RUNS, () => load(0));
    const [, , ...later] = load(0, 0, 1, 2).each;
    return {
      ...{ cold, edit, editedProgram },
      cachedFirst: median(cached.map(({ each }) => each[0] ?? NaN)),
      cachedLater: median(later),
      cachedProgram: median(cached.map(({ whole }) => whole)),
    };
  } finally {
    rmSync(cache, { recursive: true, force: true });
  }
}

const TITLES = {
  cold: "empty cache",
  edit: "an edit, in the same process",
  editedProgram: "an edit, whole program",
  cachedFirst: "cached, first load of a process",
  cachedLater: "cached, later loads",
  cachedProgram: "cached, whole program",
};

const rounds = repeat(ROUNDS, () => [measure(PEER), measure(OURS)] as const);
printRows(
  (Object.keys(TITLES) as (keyof typeof TITLES)[]).map((key) =>
    ratioRow(
      `${TITLES[key]}: Python / ffi-gen`,
      undefined,
      rounds.map(([peer, ours]) => [peer[key], ours[key]]),
    ),
  ),
);
