import type { Diagnostic } from "../../model/diagnostic.js";
import { readSources, type ReadOptions } from "../../frontend/cpp/parse/index.js";

export interface LintResult {
  /** What is left after any fixes. */
  diagnostics: Diagnostic[];
  /** The files that were rewritten. */
  fixed: string[];
}

/** Reports all that `generate` would, and wrong uses of streams. `fix` qualifies ambiguous names. */
export async function lintSources(
  files: string[],
  { fix, ...options }: ReadOptions & { fix: boolean },
): Promise<LintResult> {
  const read = () => readSources(files, { ...options, lint: true });
  const before = await read();
  if (!fix || before.findings.length === 0) return { diagnostics: before.diagnostics, fixed: [] };
  const { fixSources } = await import("./fix-sources.js");
  const { fixed, diagnostics } = await fixSources(files, before.findings, options);
  const after = fixed.length > 0 ? await read() : before;
  return { diagnostics: [...after.diagnostics, ...diagnostics], fixed };
}
