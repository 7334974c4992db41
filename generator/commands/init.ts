import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { findConfigFile } from "../config/file.js";
import { inputError, InputError } from "../model/diagnostic.js";
import { inTheWay } from "../support/output/changes.js";
import { replaceFile } from "../support/output/write.js";
import { PACKAGE_ROOT } from "../support/environment.js";
import { shown, type Outcome } from "./reporter.js";
import type { Request } from "./request.js";

export async function init({ cuda }: Request): Promise<Outcome> {
  const existing = findConfigFile(process.cwd());
  if (existing) {
    const message = `${shown(existing)} exists already`;
    throw inputError({
      code: "already-set-up",
      message,
      remedy: "Edit it, or run `ffi-gen build`.",
    });
  }
  const [device, kernel] = cuda ? ["cuda", "kernels/axpy.cu"] : ["cpu", "kernels/axpy.cc"];
  const starters = new Map([
    [kernel, join(device, kernel)],
    // A project may well have a main.ts of its own.
    [existsSync("main.ts") ? "axpy-example.ts" : "main.ts", join(device, "main.ts")],
    ["ffi-gen.config.ts", "ffi-gen.config.ts"],
  ]);
  const names = [...starters.keys()];
  const taken = names.filter((name) => existsSync(name));
  if (taken.length > 0) throw new InputError(taken.map(inTheWay));
  for (const [name, starter] of starters) {
    replaceFile(resolve(name), readFileSync(join(PACKAGE_ROOT, "starter", starter), "utf8"));
  }
  const next = ["npx ffi-gen build", `npx tsx ${names[1]}`].map((command) => `  ${command}`);
  return {
    diagnostics: [],
    text: [`Wrote ${names.join(", ")}. Next:`, ...next].join("\n"),
    data: { written: names.map((name) => resolve(name)) },
  };
}
