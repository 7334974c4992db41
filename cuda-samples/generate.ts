// Writes the samples' SDKs into generated/, or with `--check` fails if any is stale.
import { ffiGen, LIBRARIES } from "./samples.js";

const outcomes = LIBRARIES.map((sample) => ffiGen(["generate", ...process.argv.slice(2)], sample));
process.exitCode = outcomes.every(Boolean) ? 0 : 1;
