import { existsSync, readFileSync } from "node:fs";
import { nameOf, UsageError, type Project } from "../config/project.js";
import { throwOnErrors } from "../model/diagnostic.js";
import { stillApplies } from "../passes/index.js";
import { inTheWay } from "../support/output/changes.js";
import { hasNotice } from "../support/output/manifest.js";
import { replaceFile } from "../support/output/write.js";
import { checksumSource } from "./pipeline/checksums.js";
import { readLibrary, type RunOptions } from "./pipeline/library.js";
import { librariesWithSources, refreshShims } from "./pipeline/model.js";
import { shown, type Outcome } from "./reporter.js";

/** `generate --checksums`: writes the source that another build tool links into the library. */
export async function writeChecksums(
  project: Project,
  file: string,
  options: RunOptions,
): Promise<Outcome> {
  if (existsSync(file) && !hasNotice(readFileSync(file))) return { diagnostics: [inTheWay(file)] };
  await refreshShims(project);
  const [library, ...others] = await librariesWithSources(project);
  if (!library || others.length > 0) {
    throw new UsageError("--checksums is for one library", "Name that library's sources.");
  }
  const { bindings, diagnostics } = await readLibrary(library, options);
  // Warnings wait for the run that writes the SDK.
  const model = { name: nameOf(library), ...bindings };
  throwOnErrors(diagnostics.filter((each) => stillApplies(each, [model], project)));
  replaceFile(file, checksumSource(bindings));
  return { diagnostics: [], text: `Wrote ${shown(file)}`, data: { written: [file] } };
}
