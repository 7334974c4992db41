import { spawn, spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { findTvmFfi, PACKAGE_ROOT } from "../../generator/toolchain/index.js";

export interface PythonPeer {
  version: string;
  /** The seconds that one run of the statement takes. */
  sample(statement: string): Promise<number>;
  close(): void;
}

/** One process for all rounds, since torch takes seconds to start. Nothing if no Python has torch. */
export async function startPython(library: string): Promise<PythonPeer | undefined> {
  const findsTorch = "import importlib.util as u; exit(not u.find_spec('torch'))";
  const python = [join(PACKAGE_ROOT, ".venv/bin/python"), "python3"].find(
    (program) => spawnSync(program, ["-c", findsTorch]).status === 0,
  );
  if (!python) return undefined;
  const child = spawn(python, [join(PACKAGE_ROOT, "bench/gpu/peer.py"), library], {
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
    async sample(statement) {
      child.stdin.write(`${statement}\n`);
      return Number(await answer());
    },
    close: () => child.stdin.end(),
  };
}
