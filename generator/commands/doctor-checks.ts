// A tool that is found may still not work, alone or with the others. Each is tried on a small file.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readEachSource } from "../frontend/cpp/parse/index.js";
import { InputError } from "../model/diagnostic.js";
import { makeScratchFolder, removeScratchFolder } from "../support/scratch.js";
import type { ToolchainReport } from "../toolchain/report.js";

type Tool = keyof ToolchainReport;

const KERNEL = "__global__ void Kernel(float* x) { x[threadIdx.x] = 1; }\n";

/** What libclang must read, in order: each needs the first three to work. */
const SOURCES: [Tool, string, string][] = [
  ["libclang", "libclang.cc", "#include <stddef.h>\nsize_t size;\n"],
  ["standardHeaders", "standard.cc", "#include <vector>\nstd::vector<int> list;\n"],
  [
    "tvmFfi",
    "tvm-ffi.cc",
    "#include <tvm/ffi/function.h>\nint One() { return 1; }\nTVM_FFI_DLL_EXPORT_TYPED_FUNC(one, One);\n",
  ],
  [
    "cuda",
    "cuda.cu",
    `#include <cuda_fp16.h>\n${KERNEL}void Launch(int n) { Kernel<<<1, min(n, 32)>>>(nullptr); }\n`,
  ],
];

/** What goes wrong with each tool that was found and does not work. */
export async function checkToolchain(tools: ToolchainReport): Promise<Map<Tool, string>> {
  const folder = makeScratchFolder();
  const write = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const problems = new Map<Tool, string>();
  const compile = (tool: Tool, program: string, args: string[]): void => {
    const { status, stderr, error } = spawnSync(program, args, { encoding: "utf8", cwd: folder });
    const said = error?.message ?? /^.*(error|fatal).*$/im.exec(stderr)?.[0] ?? stderr.trim();
    if (status !== 0) problems.set(tool, said || `it ended with status ${status}`);
  };
  try {
    const { libclang, standardHeaders, tvmFfi, hostCompiler, nvcc } = tools;
    if (libclang.found && standardHeaders.found && tvmFfi.found) {
      const sources = SOURCES.filter(([tool]) => tools[tool].found);
      const problem = await firstProblem(
        sources.map(([tool, name, text]) => [tool, write(name, text)]),
      );
      if (problem) problems.set(...problem);
    }
    if (hostCompiler.found) {
      const source = write("host.cc", "#include <optional>\nstd::optional<int> value;\n");
      compile("hostCompiler", hostCompiler.found, ["-std=c++17", "-c", source]);
    }
    if (nvcc.found && hostCompiler.found && !problems.has("hostCompiler")) {
      compile("nvcc", nvcc.found, ["-ccbin", hostCompiler.found, "-c", write("nvcc.cu", KERNEL)]);
    }
    return problems;
  } finally {
    removeScratchFolder(folder);
  }
}

/** Later files would only repeat it. */
async function firstProblem(files: [Tool, string][]): Promise<[Tool, string] | undefined> {
  const options = { includeDirectories: [], defines: [], flags: [], cache: false };
  try {
    const results = await readEachSource(
      files.map(([, file]) => file),
      options,
    );
    for (const [tool, file] of files) {
      const [first] = results.get(file)?.diagnostics ?? [];
      const place = first?.location && `${first.location.file}:${first.location.line}: `;
      if (first) return [tool, `${place ?? ""}${first.message}`];
    }
    return undefined;
  } catch (error) {
    if (error instanceof InputError)
      return ["libclang", error.diagnostics[0]?.message ?? error.message];
    throw error;
  }
}
