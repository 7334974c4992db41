import {
  isMismatch,
  verifyDiagnostics,
  type Comparison,
} from "../../generator/frontend/binary/index.js";
import { InputError, type Diagnostic } from "../../generator/model/diagnostic.js";

/** One line of the table. Of those found, each is in at most one of the later columns. */
export interface Counts {
  title: string;
  registered: number;
  found: number;
  typed: number;
  untyped: number;
  unchecked: number;
  unbound: number;
  mismatched: number;
}

export interface Outcome {
  counts: Counts[];
  /** What was shown, left out or missed within the target. */
  notes: string[];
  /** Each target that was missed. */
  misses: string[];
}

const HEADINGS: Record<keyof Counts, string> = {
  title: "Corpus",
  registered: "Registered",
  found: "Found",
  typed: "Typed",
  untyped: "Untyped in C++ too",
  unchecked: "Unchecked",
  unbound: "Unbound, with reason",
  mismatched: "Mismatched",
};

export function formatTable(counts: Counts[]): string {
  const keys = Object.keys(HEADINGS) as (keyof Counts)[];
  const rows = [HEADINGS, ...counts].map((row) => keys.map((key) => String(row[key])));
  const widths = keys.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const rule = widths.map((width) => "-".repeat(width));
  const format = (row: string[]): string =>
    `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return rows.toSpliced(1, 0, rule).map(format).join("\n");
}

/** A library records nothing about C++ enums and module functions, so they have no line. */
export function isRecorded({ kind }: Comparison): boolean {
  return kind !== "enum" && kind !== "module";
}

/** A line for functions and one for classes. A class counts as the worst of it and its members. */
export function countComparisons(library: string, comparisons: Comparison[]): Counts[] {
  const ofKind = (...kinds: Comparison["kind"][]): Comparison[] =>
    comparisons.filter(({ kind }) => kinds.includes(kind));
  const classes = ofKind("class").map((each): Comparison => {
    const members = ofKind("field", "method", "constructor").filter(
      ({ kind, name }) =>
        (kind === "constructor" ? name : name.replace(/\.[^.]*$/, "")) === each.name,
    );
    if (members.some(isMismatch)) return { ...each, status: "differs" };
    const weaker = members.find(({ status }) => status === "unbound" || status === "unchecked");
    return each.status === "agrees" && weaker ? { ...each, status: weaker.status } : each;
  });
  return [
    count(`${library} functions`, ofKind("function", "export")),
    count(`${library} classes`, classes),
  ];
}

function count(title: string, comparisons: Comparison[]): Counts {
  const having = (status: Comparison["status"]): number =>
    comparisons.filter((each) => each.status === status).length;
  const registered = comparisons.length - having("not-in-library");
  return {
    title,
    registered,
    found: registered - having("not-in-sources"),
    typed: having("agrees"),
    untyped: having("untyped"),
    unchecked: having("unchecked"),
    unbound: having("unbound"),
    mismatched: having("differs") + having("not-in-library"),
  };
}

export function describeComparisons(comparisons: Comparison[]): string[] {
  const diagnostics = verifyDiagnostics({ comparisons });
  return diagnostics.map((each) => describeDiagnostic({ ...each, remedy: undefined }));
}

export function describeErrors(diagnostics: Diagnostic[]): string[] {
  return diagnostics.filter(({ severity }) => severity === "error").map(describeDiagnostic);
}

export function describeWarnings(diagnostics: Diagnostic[]): string[] {
  return diagnostics
    .filter(({ severity }) => severity === "warning")
    .map((each) => describeDiagnostic({ ...each, remedy: undefined }));
}

function describeDiagnostic(diagnostic: Diagnostic): string {
  return new InputError([diagnostic]).message;
}
