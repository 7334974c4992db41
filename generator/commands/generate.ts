import { join, resolve } from "node:path";
import type { Project } from "../config/project.js";
import type { Diagnostic } from "../model/diagnostic.js";
import { formatDepfile } from "../support/output/depfile.js";
import { generateProject, type GenerateResult } from "./pipeline/generate.js";
import { counted, shown, type Outcome } from "./reporter.js";
import { projectOf, runOptionsOf, type Request } from "./request.js";

export async function generate(request: Request): Promise<Outcome> {
  const project = await projectOf(request);
  if (!request.checksums) return generateSdk(project, request);
  const { writeChecksums } = await import("./checksums.js");
  return writeChecksums(project, resolve(request.checksums), runOptionsOf(request));
}

export async function generateSdk(
  project: Project,
  request: Request,
  onInputs?: (paths: string[]) => void,
): Promise<Outcome> {
  const { check, watch, depfile, depfileTarget } = request;
  const result = await generateProject(project, {
    ...runOptionsOf(request),
    check,
    watch,
    onInputs,
  });
  const { diagnostics, dependencies, ...data } = result;
  if (check && !result.upToDate) return { data, diagnostics: [...diagnostics, stale(result)] };
  if (depfile) {
    const entry = join(
      request.out ?? shown(result.out),
      project.package ? "package.json" : "index.ts",
    );
    const { replaceFile } = await import("../support/output/write.js");
    replaceFile(resolve(depfile), formatDepfile(depfileTarget ?? entry, dependencies));
  }
  return { data, diagnostics, text: summarizeSdk(result) };
}

export function summarizeSdk({ out, upToDate, written, removed }: GenerateResult): string {
  if (upToDate) return `${shown(out)} is up to date`;
  const removals = removed.length > 0 ? `, ${removed.length} removed` : "";
  return `Generated ${shown(out)}: ${counted(written.length, "file")} written${removals}`;
}

function stale({ out, written, removed }: GenerateResult): Diagnostic {
  return {
    severity: "error",
    code: "stale-output",
    message: `${shown(out)} is out of date`,
    notes: [
      ...written.map((path) => ({ message: `${shown(path)} would be written` })),
      ...removed.map((path) => ({ message: `${shown(path)} would be removed` })),
    ],
    remedy: "Run the same command without --check.",
  };
}
