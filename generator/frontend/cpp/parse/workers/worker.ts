import koffi from "koffi";
import { openClang, ParseFailure } from "../../clang/index.js";
import { optimiseLater } from "../../../../toolchain/engine.js";
import { Cache } from "../../../../support/cache.js";
import { rejectedFlags } from "./rejected-flags.js";
import type { Outcome, Reply, Task, WorkerSettings } from "./tasks.js";
import { UnitReader } from "./unit-reader.js";

const PR_SET_PDEATHSIG = 1;
const SIGKILL = 9;

optimiseLater();

const settings = JSON.parse(process.argv[2] ?? "") as WorkerSettings;
let perform: ((task: Task) => Outcome<Task>) | undefined;

// A closed channel ends an idle worker, but one that is deep in libclang would never notice.
if (process.platform === "linux") {
  const prctl = koffi.load(null).func("int prctl(int, ulong, ulong, ulong, ulong)");
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
}
// The parent may have gone before that took effect, and left a task behind.
if (process.ppid !== Number(process.argv[3])) process.exit();

function start(): (task: Task) => Outcome<Task> {
  const cache = new Cache(settings.cacheDirectory);
  const reader = new UnitReader(openClang(settings.libclang), cache, settings.extract);
  return (task) => (task.kind === "header" ? reader.precompile(task) : reader.read(task));
}

function replyTo(task: Task): Reply {
  try {
    perform ??= start();
    const outcome = perform(task);
    return { outcome, memory: process.memoryUsage.rss() };
  } catch (error) {
    if (error instanceof ParseFailure && task.kind === "unit") {
      const detail = rejectedFlags(openClang(settings.libclang), task.unit);
      if (detail) return { failure: "refused-flags", detail };
    }
    const { message, stack = message } = error as Error;
    if (process.env["NODE_DEBUG"] && !(error instanceof ParseFailure)) console.error(stack);
    return { failure: perform ? "parser-crash" : "unusable-libclang", detail: message };
  }
}

process.on("message", (task: Task) => process.send?.(replyTo(task)));
