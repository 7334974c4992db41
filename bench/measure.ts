import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../generator/toolchain/index.js";

export const COMMAND: string = join(PACKAGE_ROOT, "bin", "ffi-gen.js");

/** One line of the report: the same quantity over several rounds. */
export interface Row {
  title: string;
  values: number[];
  /** Absent for a figure that is only reported. */
  target: { atLeast: number } | { atMost: number } | undefined;
  detail: string;
}

/** The seconds that a program takes. */
export function time(program: string, args: string[], env: NodeJS.ProcessEnv = {}): number {
  return run(program, args, env).seconds;
}

/** A program that fails ends the benchmark. */
export function run(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv = {},
): { seconds: number; stderr: string } {
  const started = performance.now();
  const { status, stderr, error } = spawnSync(program, args, {
    // Reading extra certificates can triple the start of Node, which would flatter every ratio to it.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...env },
    stdio: ["ignore", "ignore", "pipe"],
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  if (status !== 0) throw new Error(`${program} failed: ${error?.message ?? stderr.slice(-4000)}`);
  return { seconds: (performance.now() - started) / 1000, stderr };
}

export function repeat<T>(rounds: number, measure: (round: number) => T): T[] {
  return Array.from({ length: rounds }, (_, round) => measure(round));
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

const UNITS = [
  ["s", 1],
  ["ms", 1e-3],
  ["µs", 1e-6],
] as const;

export function seconds(values: number[]): string {
  const value = median(values);
  const [unit, size] = UNITS.find(([, least]) => value >= least) ?? ["ns", 1e-9];
  return `${figure(value / size)} ${unit}`;
}

/** A row for the ratio of two times that were taken in turn. */
export function ratioRow(title: string, target: Row["target"], pairs: [number, number][]): Row {
  const [above, below] = [pairs.map(([first]) => first), pairs.map(([, second]) => second)];
  const values = pairs.map(([first, second]) => first / second);
  return { title, target, values, detail: `${seconds(above)} / ${seconds(below)}` };
}

export const TABLE_HEAD = "| Case | Median | Spread | Target | Measured |\n|---|---|---|---|---|";

function verdict(value: number, target: Row["target"]): string {
  if (!target) return "";
  const [goal, met] =
    "atLeast" in target
      ? [`at least ${target.atLeast}`, value >= target.atLeast]
      : [`at most ${target.atMost}`, value <= target.atMost];
  return `${goal}: ${met ? "met" : "MISSED"}`;
}

export function formatRow({ title, values, target, detail }: Row): string {
  const value = median(values);
  const spread =
    values.length > 1
      ? `${figure(Math.min(...values))} to ${figure(Math.max(...values))}`
      : "one round";
  return `| ${[title, figure(value), spread, verdict(value, target), detail].join(" | ")} |`;
}

export function printRows(rows: Row[]): void {
  console.log([TABLE_HEAD, ...rows.map(formatRow)].join("\n"));
}

function figure(value: number): string {
  return String(Number(value.toPrecision(3)));
}
