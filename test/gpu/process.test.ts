import { join } from "node:path";
import { expect, it } from "vitest";
import { PROJECT_ROOT } from "../support/paths.js";
import { runScript } from "../support/processes.js";
import { describeGpu, toolsEntry } from "./gpu.js";

function runCase(name) {
  const script = join(PROJECT_ROOT, "test/gpu/process-cases.ts");
  return runScript(script, [name, toolsEntry], { cwd: PROJECT_ROOT });
}

describeGpu("a process", () => {
  it("gets a kernel fault as an error with CUDA's name, and lives on", async () => {
    const fault = "CudaError CUDA_ERROR_ILLEGAL_ADDRESS: .*\n";
    const stdout = expect.stringMatching(`^${fault}${fault}1\n$`);
    expect(await runCase("fault")).toEqual({ status: 0, signal: null, stdout, stderr: "" });
  });

  it.for([
    ["natural exit", 0, /^$/],
    ["process.exit", 3, /^$/],
    ["uncaught error", 1, /on purpose/],
    ["exit in a capture", 3, /^$/],
  ])("ends cleanly with GPU work in flight: %s", async ([name, status, complaint]) => {
    const stderr = expect.stringMatching(complaint);
    expect(await runCase(name)).toMatchObject({ status, signal: null, stderr });
  });

  it("shares the pool among workers, and loses nothing when some are ended", async () => {
    const stdout = '{"wrong":[0,0,0,0],"used":0}\n';
    expect(await runCase("workers")).toEqual({ status: 0, signal: null, stdout, stderr: "" });
  });
});
