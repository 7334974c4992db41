import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import type * as Encoding from "whatwg-encoding";
import { inputError } from "../model/diagnostic.js";

const MAX_MIB = 256;

/** Reads UTF-8, or UTF-16 with a byte order mark, with any line ends. Other bytes become U+FFFD. */
export function readText(path: string, kind: string, remedy: string): string {
  const reason = whyUnreadable(path);
  if (reason) throw unreadable(path, kind, reason, remedy);
  if (statSync(path).size > MAX_MIB << 20) {
    throw unreadable(path, kind, `it is over the limit of ${MAX_MIB} MiB`, remedy);
  }
  // Loaded late, since a cached `loadInline` reads no text.
  const { decode } = createRequire(import.meta.url)("whatwg-encoding") as typeof Encoding;
  const text = decode(readFileSync(path), "UTF-8").replace(/\r\n?/g, "\n");
  return without("\0", text, path, kind);
}

/** The same for a file of flags and paths, where a lost character would change the meaning. */
export function readBuildFile(path: string, kind: string, remedy: string): string {
  return without("\uFFFD", readText(path, kind, remedy), path, kind);
}

export function whyUnreadable(path: string): string | undefined {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isFile() ? undefined : "it is not a file";
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === "ENOENT" ? "it does not exist" : `the system answered ${code}`;
  }
}

function without(character: string, text: string, path: string, kind: string): string {
  const index = text.indexOf(character);
  if (index < 0) return text;
  const line = text.slice(0, index).split("\n").length;
  throw unreadable(path, kind, `line ${line} is not UTF-8 text`, "Save the file as UTF-8.");
}

function unreadable(path: string, kind: string, reason: string, remedy: string): Error {
  const message = `cannot read the ${kind} ${path}: ${reason}`;
  return inputError({ code: "unreadable-file", message, remedy });
}
