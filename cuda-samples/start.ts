// Builds a sample, generates its SDK and runs its program: `npm start [sample]`.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildForThisMachine } from "./build.js";
import { folderOf, SAMPLES } from "./samples.js";

const [name = "axpy"] = process.argv.slice(2);
const sample = SAMPLES.find((known) => known === name);
if (!sample) {
  console.error(`There is no sample "${name}". Choose one of: ${SAMPLES.join(", ")}.`);
  process.exit(2);
}

const device = buildForThisMachine(sample, [sample]);
const program = pathToFileURL(join(folderOf(sample), "main.ts")).href;
const { main } = (await import(program)) as { main(device: "cpu" | "cuda"): unknown };
await main(device);
