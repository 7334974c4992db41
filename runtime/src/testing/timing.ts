import { cuda, type DeviceLike, Stream } from "../index.js";

export interface TimingOptions {
  /** Calls that are not timed. Default: 3. */
  warmup?: number | undefined;
  /** Timed calls. Default: 20. */
  runs?: number | undefined;
  /** Whose current stream is timed; `"cpu"` for the host's clock. Default: the GPU, if there is one. */
  device?: DeviceLike | undefined;
}

/** Of one call, in milliseconds. */
export interface Timing {
  median: number;
  min: number;
  max: number;
  runs: number;
  clock: "cuda" | "host";
}

type Kernel = () => unknown;

async function timeOnHost(kernel: Kernel, runs: number): Promise<number[]> {
  const times: number[] = [];
  while (times.length < runs) {
    const start = performance.now();
    const result = kernel();
    // Awaiting a plain result would add a turn of the microtask queue.
    if (result instanceof Promise) await result;
    times.push(performance.now() - start);
  }
  return times;
}

/** Queues all runs before it waits, so that a launch overlaps the kernel before it. */
async function timeOnStream(kernel: Kernel, runs: number, stream: Stream): Promise<number[]> {
  const events = [stream.record()];
  try {
    while (events.length <= runs) {
      await kernel();
      events.push(stream.record());
    }
    await stream.synchronize();
    return events.slice(1).map((event, index) => event.millisecondsSince(events[index] ?? event));
  } finally {
    for (const event of events) event.dispose();
  }
}

/** Times a function after a warm-up: by CUDA events on the current stream, if there is a GPU. */
export async function timeKernel(kernel: Kernel, options: TimingOptions = {}): Promise<Timing> {
  const { warmup = 3, runs = 20, device = cuda.isAvailable() ? "cuda" : "cpu" } = options;
  if (!(Number.isInteger(warmup) && warmup >= 0 && Number.isInteger(runs) && runs > 0))
    throw new RangeError("timeKernel: warmup must be a whole number, and runs a positive one.");
  const isHost = (typeof device === "string" ? device : device.type).startsWith("cpu");
  const stream = isHost ? undefined : Stream.current(device);
  for (let run = 0; run < warmup; run++) await kernel();
  const times = await (stream ? timeOnStream(kernel, runs, stream) : timeOnHost(kernel, runs));
  times.sort((a, b) => a - b);
  const at = (index: number): number => times[index] as number;
  const median = (at((runs - 1) >> 1) + at(runs >> 1)) / 2;
  return { median, min: at(0), max: at(runs - 1), runs, clock: stream ? "cuda" : "host" };
}
