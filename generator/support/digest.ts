import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "./environment.js";

export function digestOfBytes(bytes: string | Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex").slice(0, 32);
}

/** Of JSON values. */
export function digest(...values: unknown[]): string {
  return digestOfBytes(JSON.stringify(values));
}

/** Of ffi-gen's manifest and these folders of its package: a patched copy shares no results. */
export function digestOfCode(folders: string[]): string {
  const hash = createHash("sha256").update(readFileSync(join(PACKAGE_ROOT, "package.json")));
  const add = (folder: string): void => {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) add(path);
      else if (!/\.(d\.ts|tmp)$/.test(path)) hash.update(entry.name).update(readFileSync(path));
    }
  };
  for (const folder of folders) add(join(PACKAGE_ROOT, folder));
  return hash.digest("hex");
}
