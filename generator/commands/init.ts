import { lstatSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { findConfigFile } from "../config/file.js";
import { inputError, InputError } from "../model/diagnostic.js";
import { PACKAGE_ROOT } from "../support/environment.js";
import { inTheWay } from "../support/output/changes.js";
import { replaceFile } from "../support/output/write.js";
import { extendManifest } from "./init/manifest.js";
import { missingRuntimeAdvice, packageManager } from "./init/runtime-dependency.js";
import { shown, type Outcome } from "./reporter.js";
import type { Request } from "./request.js";

/** Writes a project that runs at once. What the folder already has is kept as it is. */
export async function init({ cuda }: Request): Promise<Outcome> {
  const existing = findConfigFile(process.cwd());
  if (existing) {
    throw inputError({
      code: "already-set-up",
      message: `${shown(existing)} exists already`,
      remedy: "Edit it, or run `ffi-gen build`.",
    });
  }
  const [device, kernel] = cuda ? ["cuda", "kernels/axpy.cu"] : ["cpu", "kernels/axpy.cc"];
  // A project may well have a main.ts of its own.
  const program = isTaken("main.ts") ? "axpy-example.ts" : "main.ts";
  const files = new Map([
    [kernel, starter(device, kernel)],
    [program, starter(device, "main.ts")],
    ["ffi-gen.config.ts", starter("ffi-gen.config.ts")],
  ]);
  const taken = [...files.keys()].filter(isTaken);
  if (taken.length > 0) throw new InputError(taken.map(inTheWay));

  const kept = Object.keys(SETTINGS).filter(isTaken);
  for (const [name, source] of Object.entries(SETTINGS)) {
    if (!kept.includes(name)) files.set(name, starter(source));
  }
  const start = ["ffi-gen build", `ffi-gen run ${program}`];
  const manifest = extendManifest({ build: "ffi-gen build", start: start.join(" && ") });
  if (manifest.added.length > 0) files.set("package.json", manifest.text);
  for (const [name, text] of files) replaceFile(resolve(name), text);

  const names = [...files.keys()];
  const next = manifest.added.includes("start")
    ? [`${packageManager()} start`]
    : start.map((command) => `npx ${command}`);
  const lines = [
    `Wrote ${names.join(", ")}.`,
    kept.includes(".gitignore") && "Your .gitignore is unchanged. Generated: build/ and sdk/.",
    missingRuntimeAdvice(process.cwd()),
    "Next:",
    ...next.map((command) => `  ${command}`),
  ];
  return {
    diagnostics: [],
    text: lines.filter(Boolean).join("\n"),
    data: { written: names.map((name) => resolve(name)) },
  };
}

/** Written only if the project has none. npm would leave a real .gitignore out of our package. */
const SETTINGS = { "tsconfig.json": "tsconfig.starter.json", ".gitignore": "gitignore" };

function starter(...path: string[]): string {
  return readFileSync(join(PACKAGE_ROOT, "starter", ...path), "utf8");
}

/** A link that leads nowhere is the user's too. */
function isTaken(name: string): boolean {
  return lstatSync(name, { throwIfNoEntry: false }) !== undefined;
}
