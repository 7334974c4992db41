import { join } from "node:path";
import { expect, it } from "vitest";
import { PROJECT_ROOT } from "../support/paths.js";
import { runScript } from "../support/processes.js";
import { describeGpu, itOnHardware, toolsLibrary } from "./gpu.js";

function runCase(name) {
  const script = join(PROJECT_ROOT, "test/gpu/process-cases.ts");
  return runScript(script, [name, toolsLibrary], { cwd: PROJECT_ROOT });
}

describeGpu("a process", () => {
  itOnHardware(
    "gets a kernel's illegal access as an error with CUDA's name, and lives on",
    async () => {
      const error = "CudaError CUDA_ERROR_ILLEGAL_ADDRESS: .*\n";
      const stdout = expect.stringMatching(`^${error}${error}1\n$`);
      expect(await runCase("illegal access")).toEqual({
        status: 0,
        signal: null,
        stdout,
        stderr: "",
      });
    },
  );

  it.for([
    ["natural exit", 0, /^$/],
    ["process.exit", 3, /^$/],
    ["uncaught error", 1, /on purpose/],
    ["exit in a capture", 3, /^$/],
  ])("ends cleanly with GPU work in flight: %s", async ([name, status, printed]) => {
    const stderr = expect.stringMatching(printed);
    expect(await runCase(name)).toMatchObject({ status, signal: null, stderr });
  });

  it("makes a worker's default stream wait out a capture", async () => {
    expect(await runCase("capture beside a worker")).toMatchObject({ status: 0, stdout: "0\n" });
  });

  it("shares the pool among workers, and loses nothing when some are ended", async () => {
    const stdout = '{"wrong":[0,0,0,0],"used":0}\n';
    expect(await runCase("workers")).toEqual({ status: 0, signal: null, stdout, stderr: "" });
  });
});
