// What the config changes in a model. Each pass has a file of its own.
import type { Project } from "../config/project.js";
import type { Diagnostic } from "../model/diagnostic.js";
import type { LibraryModel } from "../model/model.js";
import { stateContracts } from "./contracts.js";
import { rename } from "./renames.js";
import { ConfigReport } from "./report.js";
import { isWanted, reportUnmatchedPatterns, select } from "./selection.js";
import { markThreadSafe } from "./thread-safety.js";
import { overrideTypes } from "./type-overrides.js";

const EDITING_KEYS = ["modules", "types", "contracts", "threadSafe", "renames"] as const;

/** In this order: a contract may be stated for a parameter that an override has made a tensor. */
const EDITING_PASSES = [overrideTypes, stateContracts, markThreadSafe, rename];

/** The warnings that a declared signature answers. */
const UNTYPED_CODES = ["no-metadata", "unreadable-signature"];

type Settings = Pick<
  Project,
  (typeof EDITING_KEYS)[number] | "include" | "exclude" | "naming" | "locate"
>;

/** The libraries as the config wants them, and what is wrong with it. `found` is not changed. */
export function applyConfig(
  found: LibraryModel[],
  settings: Settings,
): { libraries: LibraryModel[]; diagnostics: Diagnostic[] } {
  const report = new ConfigReport((keys) => settings.locate(keys));
  // Copying a large model would be much of a run in which nothing has changed.
  const edits = EDITING_KEYS.some((key) => Object.keys(settings[key] ?? {}).length > 0);
  const libraries = edits ? structuredClone(found) : found;
  if (edits) for (const pass of EDITING_PASSES) pass(libraries, settings, report);
  reportUnmatchedPatterns(libraries, settings, report);
  return {
    libraries: libraries.map((library) => select(library, settings)),
    diagnostics: report.diagnostics,
  };
}

/** Whether a front end's diagnostic still holds once the config has been applied. */
export function stillApplies(
  { subject, code }: Diagnostic,
  found: LibraryModel[],
  settings: Settings,
): boolean {
  if (subject === undefined) return true;
  const isDeclared = UNTYPED_CODES.includes(code) && Object.hasOwn(settings.types ?? {}, subject);
  return !isDeclared && isWanted(subject, found, settings);
}
