import type { Config } from "../config/config.js";
import type { LibraryModel } from "../model/model.js";
import { callablesOf, type Entry } from "./config-names.js";
import type { ConfigReport } from "./report.js";
import { matches } from "./selection.js";

/** Marks what the config's `threadSafe` names, in place. A module's kind stands for its functions. */
export function markThreadSafe(
  libraries: LibraryModel[],
  { threadSafe = [] }: Pick<Config, "threadSafe">,
  report: ConfigReport,
): void {
  // TVM's virtual machine is never thread-safe, so an executable's functions are not offered.
  const entries = libraries.flatMap((library): Entry<{ threadSafe?: true }>[] => [
    ...callablesOf({ ...library, executable: undefined }),
    ...library.classes.map((model) => ({ name: model.typeKey, model })),
    ...library.modules.flatMap(({ kind, functions }) =>
      functions.map((model) => ({ name: kind, model })),
    ),
  ]);
  const names = entries.map(({ name }) => name);
  for (const pattern of threadSafe) {
    const matched = entries.filter(({ name }) => matches(pattern, name));
    if (matched.length === 0) report.unmatched(["threadSafe", pattern], names);
    for (const { model } of matched) model.threadSafe = true;
  }
}
