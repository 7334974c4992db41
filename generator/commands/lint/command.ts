import { lintSources } from "./index.js";
import type { Diagnostic } from "../../model/diagnostic.js";
import { compileOptionsOf } from "../pipeline/library.js";
import { librariesWithSources, refreshShims } from "../pipeline/model.js";
import { counted, shown, type Outcome } from "../reporter.js";
import { projectOf, runOptionsOf, type Request } from "../request.js";

export async function lint(request: Request): Promise<Outcome> {
  const project = await projectOf(request);
  await refreshShims(project);
  const diagnostics: Diagnostic[] = [];
  const fixed: string[] = [];
  for (const library of await librariesWithSources(project)) {
    const { sourceFiles } = library;
    const result = await lintSources(sourceFiles, {
      ...(await compileOptionsOf(library, sourceFiles)),
      ...runOptionsOf(request),
      fix: request.fix ?? false,
    });
    diagnostics.push(...result.diagnostics);
    fixed.push(...result.fixed);
  }
  const count = (severity: Diagnostic["severity"]): string =>
    counted(diagnostics.filter((each) => each.severity === severity).length, severity);
  return {
    diagnostics,
    text: [
      ...fixed.map((file) => `Fixed ${shown(file)}`),
      `${count("error")}, ${count("warning")}`,
    ].join("\n"),
    data: { fixed },
  };
}
