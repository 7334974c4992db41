import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { inputError } from "../model/diagnostic.js";

/** An option, and its path if that is in the same word. */
const TAKES_PATH =
  /^(-[IL]|@|(?:-isystem|-iquote|-idirafter|--sysroot|--include-path|--options-file)=?)(.*)$/s;
const TAKES_HEADER = /^(-include|-imacros|--pre-include)$/;
const LINKED_FILE = /^[^-].*\.(a|o|so(\.\d+)*)$/s;
/** Only an option that forwards flags may have more of them in its value. */
const SEVERAL_FLAGS = /^-(?!X|-\w+-options)\S*\s+-[-a-zA-Z]|^-(I|L|isystem|include)\s/;

/** Makes the paths in flags absolute, so that a config means the same from every folder. */
export function anchorFlags(flags: string[] | undefined, base: string): string[] {
  return (flags ?? []).map((flag, index, all) => {
    const previous = all[index - 1] ?? "";
    if (/^(-X|--\w+-options$)/.test(previous) && !previous.includes("=")) return flag;
    if (SEVERAL_FLAGS.test(flag)) throw severalFlags(flag);
    if (TAKES_PATH.exec(previous)?.[2] === "") return resolve(base, flag);
    if (TAKES_HEADER.test(previous) || LINKED_FILE.test(flag)) return anchorIfPresent(flag, base);
    const [, option, path] = TAKES_PATH.exec(flag) ?? [];
    return path ? `${option}${resolve(base, path.replace(/^=/, ""))}` : flag;
  });
}

/** A name that is no file beside the config is left for the compiler to find. */
export function anchorIfPresent(name: string, base: string): string {
  return existsSync(resolve(base, name)) ? resolve(base, name) : name;
}

/** Taken for one flag, `"-O2 -DWIDE"` would lose its macro without a word. */
function severalFlags(text: string): Error {
  return inputError({
    code: "bad-compile-command",
    message: `the compiler flag ${JSON.stringify(text)} holds more than one word`,
    remedy: "Give each word by itself: as its own string in a config, and unquoted after `--`.",
  });
}
