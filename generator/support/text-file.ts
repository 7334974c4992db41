import { readFileSync, statSync } from "node:fs";
import { inputError } from "../model/diagnostic.js";

const MAX_MIB = 256;

/** Reads a file that a build tool or an editor wrote, whatever its encoding and line ends. */
export function readBuildFile(path: string, kind: string, remedy: string): string {
  let reason: string;
  try {
    const status = statSync(path);
    if (status.isFile() && status.size <= MAX_MIB << 20) {
      return decodeText(readFileSync(path)).replace(/\r\n?/g, "\n");
    }
    reason = status.isFile() ? `it is over the limit of ${MAX_MIB} MiB` : "it is not a file";
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    reason = code === "ENOENT" ? "it does not exist" : `the system answered ${code}`;
  }
  throw inputError({
    code: "unreadable-file",
    message: `cannot read the ${kind} ${path}: ${reason}`,
    remedy,
  });
}

/** UTF-8 or UTF-16, with or without a byte order mark, or else Latin-1. */
export function decodeText(bytes: Buffer): string {
  const encoding = utf16Order(bytes);
  if (encoding) return new TextDecoder(encoding).decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return bytes.toString("latin1");
  }
}

/** Without a mark, the zero half of a first ASCII character gives the order away. */
export function utf16Order([first, second]: Buffer): "utf-16le" | "utf-16be" | undefined {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return undefined;
}
