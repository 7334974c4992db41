import { spawnSync } from "node:child_process";
import { digestOfBytes } from "../support/digest.js";
import { physicalPath } from "../support/real-path.js";
import { blankNonCode, fromLatin1 } from "./directives.js";
import { askCompiler } from "./places.js";

const DIRECTIVES_ONLY = "-fdirectives-only";
/** GCC first prints whatever stood before the directive on its line: indentation, or a comment. */
const LINE_MARKER = /# (?<=(?:^|\*\/)[ \t\f\v]*# )(\d+) "((?:[^"\\\n]|\\.)*)"( [12])?.*\n/gm;

/** One pass of the preprocessor through a file. A file without a guard may have several. */
export interface Inclusion {
  file: string;
  /** The stretches of output that came from the file, each with the number of its first line. */
  output: { line: number; text: string }[];
}

export interface Preprocessed {
  inclusions: Inclusion[];
  /** The macros of the compiler and of its command line. */
  predefined: Map<string, string>;
}

/**
 * Runs only the directives, which is fast and leaves each line of text on its own line. The output
 * also shows `#define` and `#include` lines, so a branch that holds only those is seen too.
 */
export function preprocessorCommand(compiler: string): string[] {
  // GCC would name a header by its real path, and clang by the one that it was found at.
  const isGcc = /^gcc version/m.test(askCompiler(compiler, ["-v"]) ?? "");
  const paths = isGcc ? ["-fno-canonical-system-headers"] : [];
  return [compiler, "-E", DIRECTIVES_ONLY, "-dD", "-dI", "-w", ...paths];
}

/** Slower, and a line whose macros expand to nothing leaves no trace, but it reads any valid file. */
export function expandingMacros(command: string[]): string[] {
  return command.filter((word) => word !== DIRECTIVES_ONLY);
}

/** The output is Latin-1. */
export function runPreprocessor(command: string[]): { output: string } | { failure: string } {
  const [program = "", ...args] = command;
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    stdio: ["ignore", "pipe", "pipe"],
    maxBuffer: Infinity,
    env: { ...process.env, LC_ALL: "C" },
  });
  if (status === 0) return { output: stdout.toString("latin1") };
  const said = error?.message ?? stderr.toString().trim();
  return { failure: `${program} failed: ${/^.*error.*$/m.exec(said)?.[0] ?? said}` };
}

export function digestOfOutput(command: string[]): string | undefined {
  let result = runPreprocessor(command);
  if ("failure" in result) result = runPreprocessor(expandingMacros(command));
  return "output" in result ? digestOfBytes(result.output) : undefined;
}

/** Whether a comment or a raw string has a line that would pass for a marker in the output. */
export function imitatesLineMarker(text: string, code: string): boolean {
  return [...text.matchAll(LINE_MARKER)].some(({ index }) => code[index] !== "#");
}

/** For output with its macros expanded, which has no comments. */
export function withoutImitatedMarkers(output: string): string {
  const code = blankNonCode(output);
  return output.replace(/# (?=\d)/g, (start, index: number) =>
    code[index] === "#" ? start : "__",
  );
}

/** Sorts the output by where it came from, following its line markers. */
export function readPreprocessed(output: string): Preprocessed {
  const result: Preprocessed = { inclusions: [], predefined: new Map() };
  const stack: (Inclusion & { name: string })[] = [];
  const markers = [...output.matchAll(LINE_MARKER)];
  for (const [index, marker] of markers.entries()) {
    const [whole, line, name = "", step] = marker;
    if (step === " 2") stack.pop();
    else if (step === " 1" || stack.length === 0) {
      const inclusion = { name, file: physicalPath(unescaped(name)), output: [] };
      stack.push(inclusion);
      if (!name.startsWith("<")) result.inclusions.push(inclusion);
    }
    const text = output.slice(marker.index + whole.length, markers[index + 1]?.index);
    if (name.startsWith("<")) {
      for (const [, verb, macro = "", value = ""] of text.matchAll(
        /^#(define|undef) (\w+) ?(.*)/gm,
      )) {
        if (verb === "define") result.predefined.set(macro, value);
        else result.predefined.delete(macro);
      }
    } else if (name === stack.at(-1)?.name) {
      stack.at(-1)?.output.push({ line: Number(line), text });
    }
  }
  return result;
}

function unescaped(name: string): string {
  return fromLatin1(
    name.replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : code === "n" ? "\n" : code,
    ),
  );
}
