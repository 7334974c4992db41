import { realpathSync } from "node:fs";
import { resolve } from "node:path";

/** The path without symbolic links, or as it is if nothing stands there. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** An absolute path without `..`. Unlike `resolve`, it knows that `link/..` is the target's parent. */
export function physicalPath(path: string): string {
  const end = path.lastIndexOf("/../");
  return end < 0 ? resolve(path) : resolve(realPath(path.slice(0, end + 3)), path.slice(end + 4));
}

export function isInside(file: string, folders: string[]): boolean {
  return folders.some((folder) => file.startsWith(folder) && file[folder.length] === "/");
}
