import { fork, type ChildProcess } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../../../support/environment.js";
import { attempt } from "../../../../support/attempt.js";
import { limit, MIB } from "../../../../support/limits.js";
import type { Failure, Outcome, Reply, Task, WorkerSettings } from "./tasks.js";

/** A worker that has grown past this is replaced, so memory does not follow the number of files. */
const RETIREMENT_BYTES = 640 * MIB;
const WATCH_INTERVAL_MS = 250;

/** Keeps freed memory for the next parse, in huge pages: page faults are a tenth of a parse. */
const MALLOC_TUNING =
  "glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1:glibc.malloc.top_pad=16777216";

/** A worker process. It starts on demand, and again after a failure. */
export class WorkerProcess {
  #child: ChildProcess | undefined;
  #stderrTail = "";
  readonly #seconds = limit("FFI_GEN_MAX_PARSE_SECONDS");
  readonly #mebibytes = limit("FFI_GEN_MAX_PARSE_MIB");

  constructor(readonly settings: WorkerSettings) {}

  start(): ChildProcess {
    if (this.#child) return this.#child;
    const script = join(PACKAGE_ROOT, "dist/frontend/cpp/parse/workers/worker.js");
    const child = fork(script, [JSON.stringify(this.settings), String(process.pid)], {
      execArgv: [],
      // In a process group of its own, so that its preprocessor can be stopped with it.
      detached: true,
      env: { GLIBC_TUNABLES: MALLOC_TUNING, ...process.env },
      stdio: ["ignore", "ignore", process.env["NODE_DEBUG"] ? "inherit" : "pipe", "ipc"],
    });
    this.#stderrTail = "";
    child.stderr?.on(
      "data",
      (text) => (this.#stderrTail = `${this.#stderrTail}${text}`.slice(-4000)),
    );
    const forget = () => this.#child === child && (this.#child = undefined);
    return (this.#child = child.on("error", forget).on("exit", forget));
  }

  stop(): void {
    const pid = this.#child?.pid;
    if (pid) attempt(() => process.kill(-pid, "SIGKILL"));
    this.#child = undefined;
  }

  async perform<T extends Task>(task: T): Promise<{ outcome: Outcome<T> } | Failure> {
    const reply = await this.#exchange(this.start(), task);
    if ("failure" in reply) {
      this.stop();
      return reply;
    }
    if (reply.memory > RETIREMENT_BYTES) this.stop();
    return { outcome: reply.outcome as Outcome<T> };
  }

  #exchange(child: ChildProcess, task: Task): Promise<Reply> {
    return new Promise((resolve) => {
      const finish = (reply: Reply): void => {
        clearInterval(watchdog);
        child.off("message", finish).off("close", onClose).off("error", onError);
        resolve(reply);
      };
      const onError = ({ message }: Error) => finish({ failure: "parser-crash", detail: message });
      const onClose = (status: number | null, signal: string | null) => {
        const cause = /^.*(?:Error|ERROR)\b.*$/m.exec(this.#stderrTail)?.[0].trim();
        const detail = `the worker ended with ${signal ?? `status ${status}`}`;
        finish({ failure: "parser-crash", detail: cause ? `${detail} (${cause})` : detail });
      };
      // Counting ticks leaves out the time for which the machine or the job was suspended.
      let ticks = 0;
      const watchdog = setInterval(() => {
        if (++ticks * WATCH_INTERVAL_MS >= this.#seconds * 1000) {
          finish({ failure: "parse-time-limit", detail: `${this.#seconds} seconds` });
        } else if (residentBytes(child) > this.#mebibytes * MIB) {
          finish({ failure: "parse-memory-limit", detail: `${this.#mebibytes} MiB` });
        }
      }, WATCH_INTERVAL_MS);
      child.on("message", finish).on("close", onClose).on("error", onError);
      // If the channel is broken, `close` follows and says why.
      child.send?.(task, () => undefined);
    });
  }
}

/** Known on Linux only. */
function residentBytes({ pid }: ChildProcess): number {
  const status = attempt(() => readFileSync(`/proc/${pid}/status`, "latin1")) ?? "";
  return Number(/VmRSS:\s*(\d+)/.exec(status)?.[1] ?? 0) * 1024;
}
