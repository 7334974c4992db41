import { resolve } from "node:path";
import { inputError } from "../model/diagnostic.js";
import { readBuildFile } from "../support/text-file.js";
import { splitWords } from "./words.js";

const MAX_DEPTH = 16;
const MAX_WORDS = 1_000_000;
const OPTIONS_FILE = /^(?:--options-file|-optf)(?:=(.*))?$/s;

/** Replaces `@file` and nvcc's `--options-file` by their words, and lists the files in `read`. */
export function expandResponseFiles(words: string[], directory: string, read: string[]): string[] {
  const expanded: string[] = [];
  let seen = 0;
  const expand = (pending: string[], depth: number): void => {
    for (let index = 0; index < pending.length; index++) {
      const word = pending[index] ?? "";
      const option = OPTIONS_FILE.exec(word);
      if (++seen > MAX_WORDS) throw overLimit(`hold more than the limit of ${MAX_WORDS} words`);
      // The linker's `@loader_path/...` and `@rpath/...` are no files.
      if (!option && !/^@(?!(loader_|executable_|r)path\b)./s.test(word)) {
        expanded.push(word);
        continue;
      }
      const names = option ? (option[1] ?? pending[++index] ?? "").split(",") : [word.slice(1)];
      for (const path of names.map((name) => resolve(directory, name))) {
        // CMake lists a unit's C++20 modules in a file that only the build writes.
        if (path.endsWith(".modmap")) continue;
        if (depth === MAX_DEPTH) {
          throw overLimit(`nest deeper than the limit of ${MAX_DEPTH}, at ${path}`);
        }
        read.push(path);
        const text = readBuildFile(path, "response file", "Configure the build again to write it.");
        expand(splitWords(text, path), depth + 1);
      }
    }
  };
  expand(words, 0);
  return expanded;
}

function overLimit(what: string): Error {
  return inputError({
    code: "bad-compile-command",
    message: `response files ${what}`,
    remedy: "Check whether one of them names itself.",
  });
}
