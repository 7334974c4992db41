import { realpathSync } from "node:fs";

/** The path without symbolic links, or as it is if nothing stands there. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
