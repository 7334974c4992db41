import type { ClangDiagnostic } from "../../frontend/cpp/clang/index.js";
import { soleCrossing } from "../../frontend/cpp/extract/errors/ambiguity.js";
import type { AmbiguousName } from "../../frontend/cpp/extract/unit-facts.js";
import { applyEdits, type Bytes, type Edit } from "./byte-edits.js";
import type { Reparse, Reparser } from "./reparser.js";

export interface Qualified {
  bytes: Bytes;
  /** The lines that changed. No edit adds or removes one. */
  touched: number[];
  rejected: { finding: AmbiguousName; reason: string }[];
  /** How many compiler errors are left. */
  errors: number;
}

interface Fix extends Edit {
  finding: AmbiguousName;
}

/** The compiler skips code after an error, so fixing one name can reveal another. */
const MAX_ROUNDS = 16;
const QUALIFIER = /(?:::)?(?:\w+::)*$/;

/** Qualifies the ambiguous names of a file, keeping only the edits that a new parse accepts. */
export function qualifyNames(original: Bytes, reparser: Reparser): Qualified {
  const touched = new Set<number>();
  const rejected: Qualified["rejected"] = [];
  let bytes = original;
  let before = reparser.parse(bytes);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const isRejected = ({ finding }: Fix): boolean =>
      rejected.some((other) => other.finding.location.line === finding.location.line);
    let fixes = proposeFixes(bytes, before.findings, reparser.units.length).filter(
      (fix) => !isRejected(fix),
    );
    if (fixes.length === 0) break;
    while (fixes.length > 0) {
      const edited = applyEdits(bytes, fixes);
      const after = reparser.parse(edited);
      const problems = blame(fixes, newErrors(before, after, fixes), reparser.file);
      if (problems.size === 0) {
        for (const { finding } of fixes) touched.add(finding.location.line);
        [bytes, before] = [edited, after];
        break;
      }
      for (const [{ finding, text }, error] of problems) {
        rejected.push({ finding, reason: `with ${text}, the compiler says: ${error.message}` });
      }
      fixes = fixes.filter((fix) => !problems.has(fix));
    }
  }
  return { bytes, touched: [...touched], rejected, errors: before.errors.length };
}

/** In source order. A name in a header needs the same fix in every unit that includes it. */
function proposeFixes(bytes: Bytes, findings: AmbiguousName[], units: number): Fix[] {
  const fixes = new Map<number, Fix>();
  for (const finding of findings) {
    const name = soleCrossing(finding);
    if (!finding.range || !name) continue;
    const { start, end } = finding.range;
    const alike = findings.filter(({ range }) => range?.start === start);
    if (alike.length < units || alike.some((other) => soleCrossing(other) !== name)) continue;
    const before = bytes.slice(bytes.lastIndexOf("\n", start) + 1, start);
    const qualifier = QUALIFIER.exec(before)?.[0] ?? "";
    const text = Buffer.from(name).toString("latin1");
    fixes.set(start, { finding, start: start - qualifier.length, end, text });
  }
  return [...fixes.values()].sort((a, b) => a.start - b.start);
}

/** A newly revealed ambiguous name is not a new error, unless a fix has just written it. */
function newErrors(before: Reparse, after: Reparse, fixes: Fix[]): ClangDiagnostic[] {
  const key = ({ message, position }: ClangDiagnostic): string =>
    JSON.stringify([message, position?.file, position?.line]);
  const known = new Set(before.errors.map(key));
  let growth = 0;
  const written = fixes.map(({ start, end, text }) => {
    const from = start + growth;
    growth += text.length - (end - start);
    return { from, to: from + text.length };
  });
  return after.errors.filter((error) => {
    const { file, offset = -1 } = error.position ?? {};
    const isName = after.findings.some(
      ({ range }) => range?.file === file && range?.start === offset,
    );
    return isName
      ? written.some(({ from, to }) => from <= offset && offset < to)
      : !known.has(key(error));
  });
}

/** Blames an error on the nearest edited line above it, or on every edit if there is none. */
function blame(fixes: Fix[], errors: ClangDiagnostic[], file: string): Map<Fix, ClangDiagnostic> {
  const problems = new Map<Fix, ClangDiagnostic>();
  const lineOf = ({ finding }: Fix): number => finding.location.line;
  for (const error of errors) {
    const line = error.position?.file === file ? error.position.line : 0;
    const nearest = fixes.findLast((fix) => lineOf(fix) <= line);
    for (const fix of fixes.filter((each) => !nearest || lineOf(each) === lineOf(nearest))) {
      if (!problems.has(fix)) problems.set(fix, error);
    }
  }
  return problems;
}
