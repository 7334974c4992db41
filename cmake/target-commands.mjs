// target-commands.mjs DATABASE TARGET COPY: copies a compilation database, with the entries of one
// CMake target first. Several targets may compile one source, and ffi-gen takes its first entry.
import { readFileSync, writeFileSync } from "node:fs";

const [database = "", target, copy = ""] = process.argv.slice(2);

/** @param {{ command: string }} entry */
const isOwn = ({ command }) => command.includes(`CMakeFiles/${target}.dir/`);

/** @type {{ command: string }[]} */
const entries = JSON.parse(readFileSync(database, "utf8"));
writeFileSync(copy, JSON.stringify(entries.sort((a, b) => Number(isOwn(b)) - Number(isOwn(a)))));
