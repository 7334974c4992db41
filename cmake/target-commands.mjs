// target-commands.mjs DATABASE TARGET COPY CONFIGURATION: copies a compilation database for one CMake
// target. Several may compile one source, so this target's entries go first, marked as the ones meant.
import { readFileSync, writeFileSync } from "node:fs";

const [database = "", target, copy = "", configuration] = process.argv.slice(2);

/** Under a multi-configuration generator, a source has an entry for each configuration. */
const CONFIGURATION = /-DCMAKE_INTDIR=\W*([\w.+-]+)/;

/** @type {{ command: string }[]} */
const all = JSON.parse(readFileSync(database, "utf8"));
const entries = all
  .filter(({ command }) => (CONFIGURATION.exec(command)?.[1] ?? configuration) === configuration)
  .map((entry) => ({ ...entry, chosen: entry.command.includes(`CMakeFiles/${target}.dir/`) }))
  .sort((a, b) => Number(b.chosen) - Number(a.chosen));
writeFileSync(copy, JSON.stringify(entries));
