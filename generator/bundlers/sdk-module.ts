// Reads and rewrites the paths of native files in an SDK's generated module.
import { existsSync } from "node:fs";
import { locateSdkFile } from "@ffi-gen/runtime/internal";

const STRING = String.raw`"(?:[^"\\\n]|\\.)*"`;
const NATIVE_PATHS = new RegExp(
  String.raw`(\bsdk\.library\(\s*${STRING},\s*\[|\btvmFfi:)((?:\s*${STRING},?)+)`,
  "g",
);
const PACKAGE_ROOT = new RegExp(String.raw`\bpackageRoot:\s*(${STRING})`);

/** The files that can be an SDK's generated module, as names for a glob. */
export const SDK_MODULES = ["bindings.ts", "bindings.js"];

export interface Rewritten {
  /** It keeps its lines, so source maps still hold. */
  code: string;
  warnings: string[];
}

/**
 * Replaces the path of each native file by the expression that `expressionFor` gives for that file.
 * Returns nothing if `code` is not an SDK's.
 */
export function rewriteNativePaths(
  code: string,
  moduleFile: string,
  expressionFor: (file: string) => string,
): Rewritten | undefined {
  if (!code.includes('"@ffi-gen/runtime/v1"') || !code.includes("defineSdk(")) return undefined;
  const packageRoot = JSON.parse(PACKAGE_ROOT.exec(code)?.[1] ?? "null") as string | null;
  const warnings: string[] = [];
  const rewrite = (literal: string): string => {
    const file = locateSdkFile(moduleFile, JSON.parse(literal) as string, packageRoot ?? undefined);
    if (existsSync(file)) return expressionFor(file);
    warnings.push(
      `${file} does not exist, so the bundle lacks it. Build it first, or call the SDK's load(path).`,
    );
    return literal;
  };
  return {
    code: code.replace(
      NATIVE_PATHS,
      (_, head: string, literals: string) =>
        head + literals.replace(new RegExp(STRING, "g"), rewrite),
    ),
    warnings,
  };
}
