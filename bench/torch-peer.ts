import { spawn, spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { findTvmFfi, PACKAGE_ROOT } from "../generator/toolchain/index.js";

/** A Python program that prints its version, and then answers each line with a line. */
export interface TorchPeer {
  version: string;
  ask(line: string): Promise<string>;
  close(): void;
}

/** One process for all rounds, since torch takes seconds to start. Nothing if no Python has torch. */
export async function startTorchPeer(
  script: string,
  args: string[],
): Promise<TorchPeer | undefined> {
  const findsTorch = "import importlib.util as u; exit(not u.find_spec('torch'))";
  const python = [join(PACKAGE_ROOT, ".venv/bin/python"), "python3"].find(
    (program) => spawnSync(program, ["-c", findsTorch]).status === 0,
  );
  if (!python) return undefined;
  const child = spawn(python, [join(PACKAGE_ROOT, script), ...args], {
    env: { ...process.env, PYTHONPATH: dirname(findTvmFfi().root) },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function answer(): Promise<string> {
    const line = await lines.next();
    if (line.done) throw new Error("The Python peer has ended.");
    return line.value;
  }
  return {
    version: await answer(),
    ask(line) {
      child.stdin.write(`${line}\n`);
      return answer();
    },
    close: () => child.stdin.end(),
  };
}
