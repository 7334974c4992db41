import { join } from "node:path";
import { PROJECT_ROOT } from "../support/paths.js";
import { runOrThrow } from "../support/processes.js";

/** Runs a program in `folder` with NumPy, ml_dtypes and safetensors, and parses the JSON it prints. */
export async function python(folder: string, program: string) {
  const imports = "import json, ml_dtypes, numpy as np, safetensors, safetensors.numpy as st";
  const output = await runOrThrow(
    join(PROJECT_ROOT, ".venv/bin/python"),
    ["-c", `${imports}\n${program}`],
    { cwd: folder, env: { PYTHONPATH: join(PROJECT_ROOT, ".tools/formats") } },
  );
  return output ? JSON.parse(output) : undefined;
}
