import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { join } from "node:path";
import { inputError } from "../../model/diagnostic.js";

/**
 * Runs a TypeScript program, and returns its exit code. Node 20 cannot by itself, and the project
 * that `init` writes must start with nothing else installed.
 */
export async function runProgram(file: string, args: string[]): Promise<number> {
  if (!existsSync(file)) {
    const message = `cannot run ${file}: there is no such file`;
    throw inputError({ code: "missing-program", message, remedy: "Check the path." });
  }
  const jiti = createRequire(import.meta.url).resolve("jiti/package.json");
  const child = spawn(process.execPath, [join(jiti, "../lib/jiti-cli.mjs"), file, ...args], {
    stdio: "inherit",
    // jiti would put a Proxy around each module, and so in the path of every call.
    env: { ...process.env, JITI_INTEROP_DEFAULT: "false" },
  });
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  // A terminal sends this to the program too, which decides when to end.
  process.on("SIGINT", () => undefined);
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}
