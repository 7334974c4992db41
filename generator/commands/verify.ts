import { UsageError } from "../config/project.js";
import {
  summarizeVerifyReport,
  verifyDiagnostics,
  verifyLibrary,
} from "../frontend/binary/index.js";
import { throwOnErrors } from "../model/diagnostic.js";
import { librariesWithSources, readLibraries, refreshShims } from "./pipeline/model.js";
import { shown, type Outcome } from "./reporter.js";
import { projectOf, runOptionsOf, type Request } from "./request.js";

/** Compares all that the sources register: what the config hides or retypes is still in the library. */
export async function verify(request: Request): Promise<Outcome> {
  const project = await projectOf(request);
  if (project.libraries.some(({ files }) => files.length === 0)) {
    throw new UsageError(
      "no compiled library is given",
      "Pass --lib FILE, or set `lib` in the config.",
    );
  }
  await refreshShims(project);
  const libraries = await librariesWithSources(project);
  const { model, diagnostics } = await readLibraries(
    { ...project, libraries },
    runOptionsOf(request),
  );
  throwOnErrors(diagnostics);

  const verified = [];
  for (const [index, bindings] of model.libraries.entries()) {
    const files = libraries[index]?.files ?? [];
    verified.push({
      name: bindings.name,
      file: files.at(-1) ?? "",
      ...(await verifyLibrary(bindings, files)),
    });
  }
  return {
    diagnostics: [...diagnostics, ...verified.flatMap(verifyDiagnostics)],
    text: verified.map((each) => `${shown(each.file)}: ${summarizeVerifyReport(each)}`).join("\n"),
    data: { libraries: verified },
  };
}
