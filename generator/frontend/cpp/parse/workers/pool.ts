import { availableParallelism, totalmem } from "node:os";
import { MIB } from "../../../../support/limits.js";
import type { Failure, Outcome, Task, WorkerSettings } from "./tasks.js";
import { WorkerProcess } from "./worker-process.js";

const BYTES_PER_WORKER = 1024 * MIB;

export function defaultJobs(): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.max(1, Math.min(availableParallelism(), Math.floor(memory / BYTES_PER_WORKER)));
}

/** Runs tasks on at most `jobs` workers. */
export class Pool {
  readonly #workers: WorkerProcess[];
  readonly #idle: WorkerProcess[];
  readonly #waiting: Record<Task["kind"], ((worker: WorkerProcess) => void)[]> = {
    header: [],
    unit: [],
  };
  #closed = false;

  constructor(jobs: number, settings: WorkerSettings) {
    this.#workers = Array.from({ length: jobs }, () => new WorkerProcess(settings));
    this.#idle = [...this.#workers];
    // They start up while the caller plans their tasks.
    for (const worker of this.#workers) worker.start();
  }

  /** Runs a task once a worker is free. */
  async run<T extends Task>(task: T): Promise<{ outcome: Outcome<T> } | Failure> {
    const worker =
      this.#idle.pop() ??
      (await new Promise<WorkerProcess>((resolve) => this.#waiting[task.kind].push(resolve)));
    const result = await worker.perform(task);
    if (this.#closed) return result;
    // Headers go first, because units wait for them.
    const next = this.#waiting.header.shift() ?? this.#waiting.unit.shift();
    if (next) next(worker);
    else this.#idle.push(worker);
    return result;
  }

  /** Ends the workers. Tasks that have not begun never do. */
  close(): void {
    this.#closed = true;
    this.#idle.length = 0;
    for (const worker of this.#workers) worker.stop();
  }
}
