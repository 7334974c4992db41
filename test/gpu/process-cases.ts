// Programs that need a process of their own: `process-cases.ts <case> <the tools' library>`.
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { cuda, Graph, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { bindTools } from "./tools.js";

const [name, library] = process.argv.slice(2);
const tools = bindTools(library);

function leaveWorkInFlight() {
  const stream = new Stream();
  const tensor = Tensor.zeros([1024], "float32", "cuda");
  const graph = Graph.capture(stream, () => tools.fill(tensor, 2));
  withStream(stream, () => {
    tools.stall_for(300);
    graph.replay();
    Tensor.empty([1024], "float32", "cuda_host").enqueueCopyFrom(tensor).dispose();
  });
  return { stream, tensor };
}

/** Runs `body` in a worker, with the runtime's exports, `fill`, `stall` and `report` in scope. */
function inWorker(body) {
  const prelude = `
    const { Graph, Stream, Tensor, withStream, getGlobalFunction } = require("@ffi-gen/runtime");
    const [fill, stall] = ["tools.fill", "tools.stall_for"].map((name) => getGlobalFunction(name));
    const report = (value) => require("node:worker_threads").parentPort.postMessage(value);`;
  return new Worker(`${prelude} ${body}`, { eval: true, execArgv: [] });
}

const cases = {
  async "illegal access"() {
    const stream = new Stream();
    const tensor = Tensor.zeros([4], "float32", "cuda");
    withStream(stream, () => tools.fill_address(16n, 4, 1));
    await stream.synchronize().catch((error) => console.log(error.kind, error.message));
    await tensor.toAsync("cpu").catch((error) => console.log(error.kind, error.message));
    tensor.dispose();
    console.log(Tensor.from(Float32Array.of(1)).clone().toTypedArray()[0]);
  },
  "natural exit": leaveWorkInFlight,
  "process.exit"() {
    const { stream, tensor } = leaveWorkInFlight();
    void stream.synchronize();
    void tools.append_later.async(tensor, 1, 5);
    process.exit(3);
  },
  "uncaught error"() {
    void leaveWorkInFlight().stream.synchronize();
    throw new Error("on purpose");
  },
  "exit in a capture"() {
    const { stream } = leaveWorkInFlight();
    Graph.capture(stream, () => process.exit(3));
  },
  async "capture beside a worker"() {
    const [stream, tensor] = [new Stream(), Tensor.zeros([4], "float32", "cuda")];
    const worker = inWorker(`
      const tensor = Tensor.zeros([4], "float32", "cuda");
      let wrong = 0;
      for (let round = 0; round < 2000; round++) {
        fill(tensor, round);
        wrong += tensor.toTypedArray()[0] !== round;
      }
      report(wrong);`);
    let wrong;
    worker.on("message", (count) => (wrong = count));
    while (wrong === undefined) {
      Graph.capture(stream, () => tools.fill(tensor, 1)).dispose();
      await setTimeout(1);
    }
    console.log(wrong);
  },
  async workers() {
    tools.stall_for(0);
    const counting = [1, 2, 3, 4].map((value) =>
      inWorker(`
        let wrong = 0;
        withStream(new Stream(), () => {
          for (let round = 0; round < 500; round++) {
            const tensor = Tensor.empty([256], "float32", "cuda");
            fill(tensor, ${value});
            if (round % 2) wrong += tensor.toTypedArray().some((got) => got !== ${value});
            tensor.dispose();
          }
        });
        report(wrong);`),
    );
    const reports = counting.map((worker) => once(worker, "message"));
    const exits = counting.map((worker) => once(worker, "exit"));
    const doomed = [
      "withStream(stream, () => stall(200)); stream.synchronize(); report();",
      "Graph.capture(stream, () => { fill(tensor, 1); report(); for (;;); });",
    ].map(async (body) => {
      const held = 'const stream = new Stream(), tensor = Tensor.zeros([256], "float32", "cuda");';
      const worker = inWorker(held + body);
      await once(worker, "message");
      await worker.terminate();
    });
    await Promise.all([...doomed, ...exits]);
    cuda.trimMemory();
    const wrong = (await Promise.all(reports)).flat();
    console.log(JSON.stringify({ wrong, used: cuda.memoryInfo().used }));
  },
};

await cases[name]();
