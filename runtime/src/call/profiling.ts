// V8's profiler charges native time to the JavaScript function that made the call, under the name in
// that function's source text. Wrappers are shared, so a name takes one more function for each callee.
import { native } from "../core/addon.js";
import { memo } from "../core/memo.js";
import { fromText } from "./from-text.js";

/** One of the addon's ways into the function whose frame is at the top of the stack. */
type Entry = (...operands: unknown[]) => void;

const PROFILING_FLAGS = ["--cpu-prof", "--prof", "--perf-", "--inspect"];
const isProfiling = [...process.execArgv, ...(process.env["NODE_OPTIONS"]?.split(" ") ?? [])].some(
  (option) => PROFILING_FLAGS.some((flag) => option.startsWith(flag)),
);

const namedEntries = memo((entry: Entry) =>
  memo((label: string): Entry => {
    const key = JSON.stringify(label);
    const source = `({ ${key}(...operands) { entry(...operands) } })[${key}]`;
    return (fromText(new Map([[entry, "entry"]]), source) as Entry | undefined) ?? entry;
  }),
);

/** The function to call for the callee of this name. Costs nothing unless Node may be profiling. */
export function entryOf(label: string, entry: Entry = native.call): Entry {
  return isProfiling ? namedEntries(entry)(label) : entry;
}
