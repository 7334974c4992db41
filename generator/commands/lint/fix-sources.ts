import { extname, resolve } from "node:path";
import { openClang } from "../../frontend/cpp/clang/index.js";
import { soleCrossing } from "../../frontend/cpp/extract/errors/ambiguity.js";
import type { AmbiguousName } from "../../frontend/cpp/extract/unit-facts.js";
import { InputError, type Diagnostic } from "../../model/diagnostic.js";
import { readSources, type ReadOptions } from "../../frontend/cpp/parse/index.js";
import { planReading } from "../../toolchain/index.js";
import type { Bytes } from "./byte-edits.js";
import { formatLines } from "./format-lines.js";
import type { LintResult } from "./index.js";
import { qualifyNames } from "./qualify.js";
import { Reparser } from "./reparser.js";
import { SourceFile } from "./source-file.js";

/** A file that cannot be fixed or written does not stop the others. */
export async function fixSources(
  files: string[],
  findings: AmbiguousName[],
  options: ReadOptions,
): Promise<LintResult> {
  const sources = files.map((file) => resolve(file));
  const result: LintResult = { diagnostics: [], fixed: [] };
  const targets = new Set<string>();
  for (const finding of findings.filter(soleCrossing)) {
    if (finding.range) targets.add(finding.range.file);
    else result.diagnostics.push(leftAlone(finding, "it is in a macro's definition"));
  }
  for (const path of targets) {
    const isUnit = sources.includes(path) && !/^\.(cu)?h/i.test(extname(path));
    const readers = isUnit ? [path] : await includersOf(path, sources, options);
    const { libclang, units } = planReading(readers, options);
    try {
      const reparser = new Reparser(openClang(libclang.library), units, path);
      if (fixFile(new SourceFile(path), reparser, result.diagnostics)) result.fixed.push(path);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      result.diagnostics.push(...error.diagnostics);
    }
  }
  return result;
}

async function includersOf(
  header: string,
  sources: string[],
  options: ReadOptions,
): Promise<string[]> {
  const includers = [];
  for (const source of sources) {
    const { dependencies } = await readSources([source], {
      ...options,
      lint: true,
      onProgress: undefined,
    });
    if (dependencies.includes(header)) includers.push(source);
  }
  return includers;
}

function fixFile(file: SourceFile, reparser: Reparser, diagnostics: Diagnostic[]): boolean {
  const { bytes, touched, rejected, errors } = qualifyNames(file.bytes, reparser);
  diagnostics.push(...rejected.map(({ finding, reason }) => leftAlone(finding, reason)));
  if (touched.length === 0) return false;
  const formatted = formatIfPossible(file, bytes, touched, diagnostics);
  const isSound = formatted === bytes || reparser.parse(formatted).errors.length <= errors;
  file.replace(isSound ? formatted : bytes);
  return true;
}

function formatIfPossible(
  file: SourceFile,
  bytes: Bytes,
  touched: number[],
  diagnostics: Diagnostic[],
): Bytes {
  try {
    return formatLines(file.path, file.bytes, bytes, touched);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const location = { file: file.path, line: Math.min(...touched), column: 1 };
    for (const problem of error.diagnostics) {
      const message = `the fixed lines are not formatted: ${problem.message}`;
      diagnostics.push({ ...problem, severity: "warning", message, location });
    }
    return bytes;
  }
}

function leftAlone({ spelled, location }: AmbiguousName, reason: string): Diagnostic {
  const message = `--fix left '${spelled}' as it is: ${reason}`;
  return { severity: "note", code: "not-fixed", message, location };
}
