import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "../support/paths.js";
import { runOrThrow } from "../support/processes.js";

/** TVM's Python packages. It needs a newer TVM-FFI than the other tests use. */
export const TVM_PACKAGES = join(PROJECT_ROOT, ".tools/tvm");
export const TVM_ENVIRONMENT = {
  PYTHONPATH: TVM_PACKAGES,
  FFI_GEN_TVM_FFI_DIR: join(TVM_PACKAGES, "tvm_ffi"),
};

/** The folder with what fixtures/export.py writes, which is kept under build/. */
export async function exportWithTvm(): Promise<string> {
  const script = join(import.meta.dirname, "fixtures/export.py");
  const key = createHash("sha256").update(readFileSync(script)).digest("hex").slice(0, 16);
  const folder = join(PROJECT_ROOT, "build/fixtures", key);
  if (existsSync(folder)) return folder;
  mkdirSync(join(folder, ".."), { recursive: true });
  const cwd = mkdtempSync(`${folder}.`);
  await runOrThrow(join(PROJECT_ROOT, ".venv/bin/python"), [script], { cwd, env: TVM_ENVIRONMENT });
  if (!existsSync(folder)) renameSync(cwd, folder);
  return folder;
}
