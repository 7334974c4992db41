import { FileView } from "../support/file-view.js";
import type { Snapshot } from "../support/snapshot.js";
import { digestOfOutput } from "./preprocessor.js";

/** Whether the compile or parse that a snapshot was taken of would read the same text now. */
export function isCurrent(snapshot: Snapshot, view: FileView = new FileView()): boolean {
  const { preprocessed, ...files } = snapshot;
  if (!view.matches(files)) return false;
  return !preprocessed || digestOfOutput(preprocessed.command) === preprocessed.digest;
}
