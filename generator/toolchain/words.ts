import { basename } from "node:path";
import { inputError } from "../model/diagnostic.js";

/** Whether a word of a command only stands before the compiler: `ccache`, `env`, `NAME=value`. */
export function isLauncher(word: string): boolean {
  return /^\w+=/.test(word) || /^(s?ccache|distcc|icecc|buildcache|env|time)$/.test(basename(word));
}

/**
 * Splits a command or a response file into words by a POSIX shell's quoting, and expands nothing:
 * `-Wl,-rpath,$ORIGIN` and `-DCALL(x)=x` are data here. `origin` names the text in an error.
 */
export function splitWords(text: string, origin: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    const next = text.charAt(index + 1);
    if (character === "\\" && quote !== "'" && next && (!quote || '"\\$`\n'.includes(next))) {
      if (next !== "\n") word = (word ?? "") + next;
      index++;
    } else if (quote ? character === quote : character === '"' || character === "'") {
      quote = quote ? undefined : character;
      word ??= "";
    } else if (!quote && " \t\r\n".includes(character)) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else {
      word = (word ?? "") + character;
    }
  }
  if (quote) {
    throw inputError({
      code: "bad-compile-command",
      message: `${origin} has a ${quote} that is never closed`,
      remedy: "Close the quote, or put a backslash before it.",
    });
  }
  return word === undefined ? words : [...words, word];
}
