import { existsSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { inputError } from "../../model/diagnostic.js";

/** What a folder holds before it has any code: the traces of git and of a package manager. */
const NOT_CODE = /^(\..*|package(-lock)?\.json|node_modules|.*\.(lock|yaml|tgz|md)|LICENSE)$/;

interface Manifest {
  type?: string;
  scripts?: Record<string, string>;
}

/** The text of package.json with the scripts that it lacks, and the names of what was added. */
export function extendManifest(scripts: Record<string, string>): { text: string; added: string[] } {
  const before = existsSync("package.json")
    ? readFileSync("package.json", "utf8")
    : '{\n  "private": true\n}\n';
  // As npm does, this keeps the file's byte order mark, indentation and line ends.
  const [, head = "", json = "", tail = ""] = /^(\s*)(.*?)(\s*)$/s.exec(before) ?? [];
  const manifest = parse(json);
  const missing = Object.entries(scripts).filter(([name]) => !manifest.scripts?.[name]);
  const added = missing.map(([name]) => name);
  manifest.scripts = { ...manifest.scripts, ...Object.fromEntries(missing) };
  // In a project that has code, `type` would change the meaning of that code.
  if (!manifest.type && readdirSync(".").every((name) => NOT_CODE.test(name))) {
    manifest.type = "module";
    added.push("type");
  }
  const [, lineEnd = "\n", indent = "  "] = /^\{(\r?\n)([ \t]*)/.exec(json) ?? [];
  const text = JSON.stringify(manifest, null, indent).replaceAll("\n", lineEnd);
  return { text: head + text + tail, added };
}

function parse(json: string): Manifest {
  try {
    const value: unknown = JSON.parse(json);
    if (value?.constructor === Object) return value as Manifest;
    throw new Error("it is not an object");
  } catch (error) {
    throw inputError({
      code: "bad-manifest",
      message: `cannot read ${resolve("package.json")}: ${(error as Error).message}`,
      remedy: "Fix the file, and save it as UTF-8. Nothing was changed.",
    });
  }
}
