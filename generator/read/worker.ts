import koffi from "koffi";
import { openClang, ParseFailure } from "../clang/index.js";
import { Parser } from "./parser.js";
import type { Reply, Task, WorkerSettings } from "./tasks.js";

const PR_SET_PDEATHSIG = 1;
const SIGKILL = 9;

const settings = JSON.parse(process.argv[2] ?? "") as WorkerSettings;
let parser: Parser | undefined;

// A closed channel ends an idle worker, but one that is deep in libclang would never notice.
if (process.platform === "linux") {
  const prctl = koffi.load(null).func("int prctl(int, ulong, ulong, ulong, ulong)");
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
}
// The parent may have gone before that took effect, and left a task behind.
if (process.ppid !== Number(process.argv[3])) process.exit();

function perform(task: Task): Reply {
  try {
    parser ??= new Parser(openClang(settings.libclang), settings);
    const outcome = task.kind === "header" ? parser.buildHeader(task) : parser.readUnit(task);
    const peakMemory = process.resourceUsage().maxRSS * 1024;
    return { outcome, memory: process.memoryUsage.rss(), peakMemory };
  } catch (error) {
    const { message, stack = message } = error as Error;
    if (process.env["NODE_DEBUG"] && !(error instanceof ParseFailure)) console.error(stack);
    return { failure: parser ? "parser-crash" : "unusable-libclang", detail: message };
  }
}

process.on("message", (task: Task) => process.send?.(perform(task)));
