import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { Argument, Command, Option } from "commander";
import type { ReadOptions } from "../../generator/frontend/cpp/parse/index.js";
import { checkCute, checkMiniLm } from "./compilers.js";
import { checkContracts } from "./contracts.js";
import { checkFlashinfer } from "./flashinfer.js";
import { NEWEST_CUDA, TVM, TVM_VERSIONS, useTvm } from "./releases.js";
import { checkSglang } from "./sglang.js";
import { formatTable, type Outcome } from "./table.js";
import { checkTvmFfi } from "./tvm-ffi.js";
import { checkTvmTensors } from "./tvm-tensors.js";
import { checkTvm } from "./tvm.js";

interface Flags {
  tvmVersion: string;
  tvmSources?: string;
  tvmFlag: string[];
  everyKernel?: true;
  jobs?: string;
}

const ROWS = [
  "tvm-ffi",
  "tvm",
  "tvm-tensors",
  "flashinfer",
  "contracts",
  "sglang",
  "minilm",
  "cute",
] as const;

const command = new Command("npm run corpus --")
  .description("Binds real codebases, and compares the result with their compilers' view.")
  .addArgument(new Argument("[rows...]", "the rows to run; all by default").choices(ROWS))
  .addOption(
    new Option("--tvm-version <release>", "the release of TVM")
      .choices(Object.keys(TVM_VERSIONS))
      .default(TVM.version),
  )
  .option("--tvm-sources <folder>", "a source tree of that release")
  .option(
    "--tvm-flag <flag>",
    "a compiler flag for that tree, such as LLVM's include folder; repeatable",
    (flag: string, earlier: string[]) => [...earlier, flag],
    [],
  )
  .option("--every-kernel", "read all of FlashInfer's generated kernels, not one of each family")
  .option("-j, --jobs <count>", "files to read at once")
  .parse();

const { tvmVersion, tvmSources, tvmFlag, everyKernel, jobs } = command.opts<Flags>();
const folder = tvmSources && resolve(process.env["INIT_CWD"] ?? ".", tvmSources);
if (folder && !existsSync(join(folder, "src", "ir"))) {
  command.error(`error: ${folder} is not a TVM source tree: it has no src/ir`, { exitCode: 2 });
}
if (jobs !== undefined && !/^[1-9]\d*$/.test(jobs)) {
  command.error(`error: --jobs takes a count, not ${jobs}`, { exitCode: 2 });
}

const options: Partial<ReadOptions> = {
  ...(jobs !== undefined && { jobs: Number(jobs) }),
  onProgress: (done, total, file) => console.error(`[${done}/${total}] ${basename(file)}`),
};
const noteOf = (check: () => string): Promise<Outcome> =>
  Promise.resolve().then(() => ({ counts: [], notes: [check()], misses: [] }));
const checks: Record<(typeof ROWS)[number], () => Promise<Outcome>> = {
  "tvm-ffi": () => checkTvmFfi(options),
  tvm: () => checkTvm(useTvm(tvmVersion), options, folder ? { folder, flags: tvmFlag } : undefined),
  "tvm-tensors": () => {
    useTvm(tvmVersion);
    return checkTvmTensors(options, folder);
  },
  flashinfer: () => checkFlashinfer(options, everyKernel ?? false),
  contracts: () => checkContracts(options),
  sglang: () => checkSglang(options),
  minilm: () => noteOf(checkMiniLm),
  cute: () => noteOf(checkCute),
};

process.env["CUDA_HOME"] ||= NEWEST_CUDA;
const tvmFfi = process.env["FFI_GEN_TVM_FFI_DIR"] ?? "";
const outcomes: Outcome[] = [];
for (const row of ROWS.filter((each) => command.args.length === 0 || command.args.includes(each))) {
  console.log(`== ${row}`);
  // A row may choose another TVM-FFI for itself.
  process.env["FFI_GEN_TVM_FFI_DIR"] = tvmFfi;
  const outcome = await checks[row]().catch((error: unknown): Outcome => {
    const failure = error instanceof Error ? error.message : String(error);
    return { counts: [], notes: [], misses: [failure] };
  });
  for (const note of outcome.notes) console.log(note);
  for (const failure of outcome.misses) console.log(`MISSED: ${failure}`);
  outcomes.push(outcome);
}

const counts = outcomes.flatMap((outcome) => outcome.counts);
if (counts.length > 0) console.log(`\n${formatTable(counts)}\n`);
const missed = outcomes.flatMap(({ misses }) => misses).length;
console.log(missed === 0 ? "Every target that was run is met." : `Missed: ${missed}; see above.`);
process.exitCode = missed === 0 ? 0 : 1;
