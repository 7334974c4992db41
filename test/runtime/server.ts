import { setTimeout } from "node:timers/promises";
import { compileFixture } from "../support/compile.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { run } from "../support/processes.js";
import { bindServer } from "./fixtures/bind-server.mjs";
import { fixture } from "./probe.js";

const library = compileFixture(fixture("server.cc"), {
  flags: process.env.FFI_GEN_SANITIZER_FLAGS?.split(" "),
});
export const server = bindServer(library);

let gates = 0;
export const newGate = () => `gate ${gates++}`;

export async function untilReached(gate, count = 1) {
  while (server.reached(gate) < count) await setTimeout(1);
}

/** Runs a module that has `server` in a new process. */
export function runWithServer(program, env = {}, flags = []) {
  const prelude = `
    import { bindServer } from ${JSON.stringify(fixture("bind-server.mjs"))};
    const server = bindServer(${JSON.stringify(library)});`;
  const args = [...flags, "--input-type=module", "-e", prelude + program];
  return run(process.execPath, args, { cwd: PROJECT_ROOT, env });
}
