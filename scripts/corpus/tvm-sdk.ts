import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { emitSdk } from "../../generator/backend/index.js";
import { MODEL_VERSION, type Bindings } from "../../generator/model/model.js";
import { PACKAGE_ROOT } from "../../generator/toolchain/index.js";
import { describeErrors, type Outcome } from "./table.js";

const FOLDER = join(PACKAGE_ROOT, "build", "corpus", "tvm-program");

/** `nodes` is the namespace of the arithmetic nodes, which TVM 0.27 has moved. */
const program = (
  nodes: string,
): string => `import { ir, node, ${nodes} as nodes } from "./sdk/index.js";

const x = ir.Var("x", ir.PrimType("int32"), null);
const doubled = nodes.Mul(x, ir.IntImm("int32", 2, null), null);
const sum = nodes.Add(doubled, ir.IntImm("int32", 1, null), null);
if (sum instanceof nodes.Add && sum.a instanceof nodes.Mul) console.log(node.TVMScriptPrinterScript(sum));
`;
const EXPECTED_LINE = "x * 2 + 1";

const STRICT = [
  "--noEmit",
  "--strict",
  "--ignoreConfig",
  "--module",
  "nodenext",
  "--types",
  "node",
];

/** Emits the SDK of all TVM, checks it and a program with strict `tsc`, and runs the program. */
export async function checkTvmSdk(
  bindings: Bindings,
  libraries: string[],
): Promise<Omit<Outcome, "counts">> {
  const outDirectory = join(FOLDER, "sdk");
  const { files, diagnostics } = await emitSdk(
    { version: MODEL_VERSION, libraries: [{ name: "tvm", ...bindings }] },
    {
      outDirectory,
      libraryFiles: { tvm: libraries },
      naming: "preserve",
      int64: "bigint",
    },
  );
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  for (const file of files) {
    const path = join(outDirectory, file.path);
    mkdirSync(dirname(path), { recursive: true });
    if ("text" in file) writeFileSync(path, file.text);
    else copyFileSync(file.copyFrom, path);
  }
  const nodes = bindings.classes.some(({ typeKey }) => typeKey === "prim.Add") ? "prim" : "tirx";
  writeFileSync(join(FOLDER, "main.ts"), program(nodes));

  const misses = describeErrors(diagnostics);
  const checked = runTool("typescript/bin/tsc", [...STRICT, "--skipLibCheck", "main.ts"]);
  if (checked.status !== 0) misses.push(`TVM's SDK fails strict tsc:\n${checked.output}`);
  const { status, output } = runTool("tsx/cli", ["main.ts"]);
  if (status !== 0 || !output.split("\n").includes(EXPECTED_LINE)) {
    misses.push(`the program did not print ${EXPECTED_LINE}:\n${output}`);
  }
  const size = `${bindings.functions.length} functions, ${bindings.classes.length} classes`;
  const note = `TVM's SDK (${size}) passes strict tsc, and a program prints ${EXPECTED_LINE} with it.`;
  return { notes: misses.length === 0 ? [note] : [], misses };
}

function runTool(entry: string, args: string[]): { status: number | null; output: string } {
  const script = createRequire(import.meta.url).resolve(entry);
  const options = { cwd: FOLDER, encoding: "utf8" } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, [script, ...args], options);
  return { status, output: stdout + stderr };
}
