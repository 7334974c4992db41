import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, isAbsolute, relative } from "node:path";
import type { TemplateInstances } from "../../config/config.js";
import { emitShim } from "../../backend/shim.js";
import { InputError, inputError } from "../../model/diagnostic.js";
import { inTheWay } from "../../support/output/changes.js";
import { hasNotice } from "../../support/output/manifest.js";
import { replaceFile } from "../../support/output/write.js";

/** Returns whether the shim was out of date, and rewrites it unless `check` is set. */
export async function refreshShim(
  { file, includes, exports }: TemplateInstances,
  check: boolean,
): Promise<boolean> {
  const text = emitShim(
    Object.entries(exports).map(([name, expression]) => ({ name, expression })),
    includes.map((header) => (isAbsolute(header) ? relative(dirname(file), header) : header)),
  );
  const current = existsSync(file) ? readFileSync(file) : undefined;
  if (current && !hasNotice(current)) throw new InputError([inTheWay(file)]);
  // Layout does not count, so versions of clang-format never fight over a committed shim.
  if (current && withoutLayout(current.toString()) === withoutLayout(text)) return false;
  if (!check) replaceFile(file, await format(text, file));
  return true;
}

function withoutLayout(text: string): string {
  return text.replace(/\s*\n\s*\/\/|\s+/g, "");
}

async function format(text: string, file: string): Promise<string> {
  const { findClangFormat } = await import("../../toolchain/programs.js");
  const args = [`--assume-filename=${file}`, "--style=file", "--fallback-style=Google"];
  const program = findClangFormat();
  try {
    return execFileSync(program, args, { input: text, encoding: "utf8", stdio: "pipe" });
  } catch (error) {
    throw inputError({
      code: "format-failed",
      message: `clang-format failed on ${file}: ${String((error as { stderr?: string }).stderr).trim()}`,
      remedy: "Correct the .clang-format that it names.",
    });
  }
}
