import { nameOf, UsageError } from "../config/project.js";
import {
  summarizeVerifyReport,
  verifyDiagnostics,
  verifyLibrary,
} from "../frontend/binary/index.js";
import { throwOnErrors, type Diagnostic } from "../model/diagnostic.js";
import { readLibrary } from "./pipeline/library.js";
import { librariesWithSources, refreshShims } from "./pipeline/model.js";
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
  const diagnostics: Diagnostic[] = [];
  const verified = [];
  for (const library of await librariesWithSources(project)) {
    const read = await readLibrary(library, runOptionsOf(request));
    diagnostics.push(...read.diagnostics);
    throwOnErrors(diagnostics);
    const report = await verifyLibrary(read.bindings, library.files);
    verified.push({ name: nameOf(library), file: library.files.at(-1) ?? "", ...report });
  }
  return {
    diagnostics: [...diagnostics, ...verified.flatMap(verifyDiagnostics)],
    text: verified.map((each) => `${shown(each.file)}: ${summarizeVerifyReport(each)}`).join("\n"),
    data: { libraries: verified },
  };
}
