// The language model beside transformers and a Python loop over the same kernels: its logits, its
// tokens a second and its device memory. Needs torch and transformers.
import assert from "node:assert/strict";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { cuda } from "@ffi-gen/runtime";
import { readNpy } from "@ffi-gen/runtime/io";
import { assertClose } from "@ffi-gen/runtime/testing";
import { buildForThisMachine } from "../../cuda-samples/build.js";
import { Decoder } from "../../cuda-samples/llm/decoder.js";
import { generate } from "../../cuda-samples/llm/generate.js";
import { loadModel } from "../../cuda-samples/llm/model.js";
import { PACKAGE_ROOT } from "../../generator/toolchain/index.js";
import { median, printRows, type Row, ratioRow } from "../measure.js";
import { startTorchPeer } from "../torch-peer.js";

interface Run {
  seconds: number;
  tokens: number[];
}

const { values } = parseArgs({
  options: { tokens: { type: "string", default: "128" }, rounds: { type: "string", default: "5" } },
});
const [maxTokens, rounds] = [Number(values.tokens), Number(values.rounds)];
const LIBRARIES = ["rmsnorm", "attention", "llm"] as const;

const device = buildForThisMachine("the model", [...LIBRARIES]);
const folder = join(PACKAGE_ROOT, "build/bench-llm");
const files = LIBRARIES.map((name) => join(PACKAGE_ROOT, `build/samples/lib${name}.so`));
const peer = await startTorchPeer("bench/llm/peer.py", [folder, device, ...files]);
if (!peer) throw new Error("No Python has torch.");

async function checkLogits(): Promise<void> {
  const prompt = (await readNpy(join(folder, "prompt.npy"))).astype("int32").toTypedArray();
  const rows = Array.from(prompt, (token, position) => ({ sequence: 0, position, token }));
  using decoder = new Decoder(await loadModel(folder, device, "float32"), 1, rows.length);
  const { logits } = await decoder.step(rows);
  assertClose(logits, await readNpy(join(folder, "logits.npy")), { rtol: 0, atol: 1e-4 });
  console.log(`In float32, all ${logits.size} logits are within 1e-4 of transformers'.`);
}

console.log(peer.version);
await checkLogits();
const model = await loadModel(folder, device, device === "cuda" ? "bfloat16" : "float32");

async function runOurs(batch: number, graph: boolean): Promise<Run> {
  const prompts = Array.from({ length: batch }, (_, token) => [token]);
  const tokens: number[] = [];
  const started = performance.now();
  for await (const { token } of generate(model, prompts, { maxTokens, graph })) tokens.push(token);
  return { seconds: (performance.now() - started) / 1000, tokens };
}

const rows: Row[] = [];
for (const batch of [1, 16]) {
  const ask = async (name: string): Promise<Run> =>
    JSON.parse(await peer.ask(`${name} ${batch} ${maxTokens}`));
  const round = async () => ({
    eager: await runOurs(batch, false),
    graph: await runOurs(batch, true),
    python: await ask("python"),
    transformers: await ask("transformers"),
  });
  const warmUp = await round();
  assert.deepEqual(warmUp.graph.tokens, warmUp.eager.tokens);
  assert.deepEqual(warmUp.python.tokens, warmUp.eager.tokens);
  assert.equal(warmUp.transformers.tokens.length, batch * maxTokens);
  const runs: (typeof warmUp)[] = [];
  while (runs.length < rounds) runs.push(await round());
  for (const name of ["eager", "graph", "python", "transformers"] as const) {
    const speed = (batch * maxTokens) / median(runs.map((run) => run[name].seconds));
    console.log(`Batch ${batch}, ${name}: ${Math.round(speed)} tokens a second`);
    if (name === "eager") continue;
    const pairs = runs.map((run): [number, number] => [run[name].seconds, run.eager.seconds]);
    rows.push(ratioRow(`batch ${batch}: time of ${name} / ours eager`, undefined, pairs));
  }
}
printRows(rows);
peer.close();

if (device === "cuda") {
  const reserved: number[] = [];
  for (let count = 0; count < 10_000; count += 16 * maxTokens) {
    await runOurs(16, reserved.length % 2 === 1);
    reserved.push(cuda.memoryInfo().reserved / 2 ** 20);
  }
  console.log(`MiB of device memory after each ${16 * maxTokens} tokens: ${reserved.join(", ")}`);
}
