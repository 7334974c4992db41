import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ancestors } from "../../toolchain/places.js";

const RUNTIME = "@ffi-gen/runtime";

/**
 * What to do if a program in `folder` cannot import the runtime. ffi-gen itself may well have it:
 * pnpm and Yarn give a project only the packages that it names.
 */
export function missingRuntimeAdvice(folder: string): string | undefined {
  if (canImportRuntime(folder)) return undefined;
  return `SDKs import ${RUNTIME}, so add it to this project: \`${packageManager()} add ${RUNTIME}\`.`;
}

/** The one that started this command. */
export function packageManager(): string {
  return /^(pnpm|yarn|bun)\//.exec(process.env["npm_config_user_agent"] ?? "")?.[1] ?? "npm";
}

function canImportRuntime(folder: string): boolean {
  if (!process.versions["pnp"]) {
    // Not `require.resolve`, which also follows the NODE_PATH that pnpm sets for commands.
    return ancestors(folder).some((parent) => existsSync(join(parent, "node_modules", RUNTIME)));
  }
  try {
    return Boolean(createRequire(join(folder, "package.json")).resolve(RUNTIME));
  } catch {
    return false;
  }
}
