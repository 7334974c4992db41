import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../support/attempt.js";
import type { HostProject } from "./options.js";

/** The npm project that `folder` belongs to. As in Node, the nearest package.json decides. */
export function findProject(folder: string): HostProject | undefined {
  const file = join(folder, "package.json");
  if (!existsSync(file))
    return folder === dirname(folder) ? undefined : findProject(dirname(folder));
  const text = new TextDecoder().decode(readFileSync(file));
  const type = attempt(() => (JSON.parse(text) as { type?: unknown }).type);
  return { folder, type: type === "module" ? "module" : "commonjs" };
}
