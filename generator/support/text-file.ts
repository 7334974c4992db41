import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { decode } from "whatwg-encoding";
import { inputError } from "../model/diagnostic.js";

const MAX_MIB = 256;

/** Reads a file that a build tool or an editor wrote: UTF-8, or UTF-16 with a byte order mark. */
export function readBuildFile(path: string, kind: string, remedy: string): string {
  const unreadable = (reason: string, advice = remedy): Error =>
    inputError({
      code: "unreadable-file",
      message: `cannot read the ${kind} ${path}: ${reason}`,
      remedy: advice,
    });
  const reason = whyUnreadable(path);
  if (reason) throw unreadable(reason);
  if (statSync(path).size > MAX_MIB << 20)
    throw unreadable(`it is over the limit of ${MAX_MIB} MiB`);
  const text = decode(readFileSync(path), "UTF-8").replace(/\r\n?/g, "\n");
  const invalid = text.search(/[\0\uFFFD]/);
  if (invalid < 0) return text;
  const line = text.slice(0, invalid).split("\n").length;
  throw unreadable(`line ${line} is not UTF-8 text`, "Save the file as UTF-8.");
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
