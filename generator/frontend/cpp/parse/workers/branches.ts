// Makes libclang take the branches that the real compiler took, by writing the outcome of each
// `#if` into the text. Every edit keeps its length, so that no position moves.
import { blank, directivesOf, type Directive } from "../../../../toolchain/directives.js";
import type { Inclusion } from "../../../../toolchain/preprocessor.js";

export interface Edit {
  start: number;
  text: string;
}

/** An `#if`, `#elif` or `#else`, with the lines that it governs. */
interface Branch {
  directive: Directive;
  firstLine: number;
  lastLine: number;
  /** Whether taking it always shows in the output. A branch with only a pragma need not. */
  shows: boolean;
  conditionals: Branch[][];
}

/** Whether a pass through the file printed anything from a branch. */
type Pass = (branch: Branch) => boolean;

const ALWAYS_SHOWN = new Set(["define", "undef", "include", "include_next", "error"]);

/**
 * A file's conditionals. `code` is `text` after `blankNonCode`. `keepsLines` says that the
 * preprocessor prints each line of text where it stands, which it does unless it expands macros.
 */
export function conditionalsOf(text: string, code: string, keepsLines: boolean): Branch[][] {
  const directives = directivesOf(code);
  // With these, the compiler's line numbers are not ours.
  if (/\r(?!\n)/.test(text) || directives.some(({ keyword }) => /^(line|\d+)$/.test(keyword)))
    return [];
  const lineAt = lineCounter(text);
  const top: Branch[][] = [];
  const open: Branch[][] = [];
  let end = 0;
  for (const directive of directives) {
    const { keyword, start } = directive;
    const current = open.at(-1)?.at(-1);
    if (current) {
      current.shows ||=
        ALWAYS_SHOWN.has(keyword) || (keepsLines && /[^\s#]/.test(code.slice(end, start)));
      current.lastLine = lineAt(start) - 1;
    }
    end = directive.end;
    if (/^if(n?def)?$/.test(keyword)) {
      const conditional: Branch[] = [];
      (current?.conditionals ?? top).push(conditional);
      open.push(conditional);
    }
    if (/^((el)?if(n?def)?|else)$/.test(keyword)) {
      const firstLine = lineAt(end) + 1;
      open.at(-1)?.push({ directive, firstLine, lastLine: 0, shows: false, conditionals: [] });
    }
    if (keyword === "endif") {
      const closed = open.pop();
      if (!closed) return [];
      const outer = open.at(-1)?.at(-1);
      if (outer) outer.shows ||= hasElse(closed) && closed.every(({ shows }) => shows);
    }
  }
  if (open.length > 0) return [];
  // The compiler does not enter a guarded file again, so a guard always looks taken.
  const [guard, ...others] = top.flat();
  const isGuard =
    others.length === 0 &&
    guard?.directive === directives[0] &&
    code.slice(end).trim() === "" &&
    directives.at(-1)?.keyword === "endif";
  return guard && isGuard && isNegatedTest(guard.directive) ? guard.conditionals : top;
}

/** A condition stays as it is if its outcome cannot be seen, or differs between the passes. */
export function decideBranches(
  text: string,
  conditionals: Branch[][],
  inclusions: Inclusion[],
): Edit[] {
  const edits: Edit[] = [];
  const decide = (branches: Branch[], passes: Pass[]): void => {
    const isSkipped = (branch: Branch): boolean =>
      passes.every((printed) => !printed(branch) && (branch.shows || branches.some(printed)));
    const possible = branches.filter((branch) => !isSkipped(branch));
    for (const branch of branches) {
      const isTaken =
        passes.every((printed) => printed(branch)) ||
        (hasElse(branches) && branch === possible.at(-1));
      const { keyword, start, end } = branch.directive;
      if (keyword !== "else" && (isTaken || isSkipped(branch))) {
        const outcome = `${keyword.startsWith("el") ? "elif" : "if"} ${isTaken ? 1 : 0}`;
        const written = text.slice(start, end);
        if (blank(written).startsWith(blank(outcome))) {
          edits.push({ start, text: outcome + blank(written.slice(outcome.length)) });
        }
      }
      const reaching = passes.filter((printed) => printed(branch) || !branch.shows);
      if (isSkipped(branch)) continue;
      for (const inner of branch.conditionals) decide(inner, reaching);
    }
  };
  if (conditionals.length > 0 && inclusions.length > 0) {
    const passes = inclusions.map(passOf);
    for (const conditional of conditionals) decide(conditional, passes);
  }
  return edits;
}

function passOf({ output }: Inclusion): Pass {
  const printed = new Set<number>();
  for (const { line, text } of output) {
    text.split("\n").forEach((each, index) => each.trim() && printed.add(line + index));
  }
  return ({ firstLine, lastLine }) => {
    for (let line = firstLine; line <= lastLine; line++) if (printed.has(line)) return true;
    return false;
  };
}

function hasElse(branches: Branch[]): boolean {
  return branches.at(-1)?.directive.keyword === "else";
}

function isNegatedTest({ keyword, operand }: Directive): boolean {
  return keyword === "ifndef" || /^\s*!\s*defined[\s(]*\w+[\s)]*$/.test(operand);
}

/** The line of each offset, for offsets that never decrease. */
function lineCounter(text: string): (offset: number) => number {
  let [line, next] = [1, text.indexOf("\n")];
  return (offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf("\n", next + 1)) line++;
    return line;
  };
}
