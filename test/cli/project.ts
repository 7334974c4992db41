import { join } from "node:path";
import { readFiles, temporaryProject, type Files } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";

/** One export, `twice`, whose type comes from src/count.h and which needs -DFACTOR=2. */
export function smallProject(files: Files = {}) {
  return temporaryProject({
    ...readFiles(join(PROJECT_ROOT, "test/cli/fixtures/project")),
    ...files,
  });
}

/** Makes `twice` return a bigint. */
export const WIDER_COUNT = { "src/count.h": "using Count = long;\n" };
export const NARROW = "twice(value: number): number";
export const WIDE = "twice(value: number | bigint): bigint";
