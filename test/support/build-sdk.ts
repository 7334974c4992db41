import { join } from "node:path";
import { PROJECT_ROOT } from "./paths.js";
import { COMMAND, runOrThrow } from "./processes.js";

export interface BuiltSdk {
  library: string;
  /** The SDK's `index.ts`. */
  entry: string;
}

/** Runs `ffi-gen build` with `args`, into a folder that is kept, so that a second run is quick. */
export async function buildSdk(name: string, args: string[]): Promise<BuiltSdk> {
  const folder = join(PROJECT_ROOT, "build/sdks", name);
  const library = join(folder, `lib${name}.so`);
  const out = join(folder, "sdk");
  await runOrThrow(process.execPath, [COMMAND, "build", "--lib", library, "--out", out, ...args]);
  return { library, entry: join(out, "index.ts") };
}
