// ours.mjs TEXT...: loads and calls each text in turn, and prints the seconds that each took.
import { loadInline } from "@ffi-gen/cli";

const seconds = [];
for (const cpp of process.argv.slice(2)) {
  const started = performance.now();
  const { step } = await loadInline({ cpp, functions: ["step"] });
  step(1);
  seconds.push((performance.now() - started) / 1000);
}
console.error(JSON.stringify(seconds));
