import { relative, sep } from "node:path";

/** The way from `folder` to `file`, as an import or a URL would spell it. */
export function relativePath(folder: string, file: string): string {
  const path = relative(folder, file).replaceAll(sep, "/");
  return /^\.\.(\/|$)/.test(path) ? path : `./${path}`;
}

export function contains(folder: string, file: string): boolean {
  return file.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
