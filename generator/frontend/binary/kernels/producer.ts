import type { Signature } from "../../../model/model.js";
import type { SharedLibrary } from "../elf.js";
import type { Probe } from "./probe.js";

/** What readers know of a library. */
export interface Evidence {
  library: Pick<SharedLibrary, "functions">;
  /** The exports that have no TVM-FFI metadata. */
  exports: string[];
  /** Its code and constants as text, in which strings end at a NUL. */
  text: string;
}

/** An export that a compiler made. */
export interface Kernel {
  producer: string;
  alignment?: number;
  /** What to ask the export before its signature can be read. */
  probe?: Probe;
  /** Throws `Unreadable`. `rejections` are the probe's. */
  read(rejections: string[]): Signature;
}

/** Recognises one compiler's exports. */
export type Producer = (name: string, evidence: Evidence) => Kernel | undefined;

/** TVM's `kAllocAlignment`, which its code generators assume of every buffer. */
export const TVM_ALIGNMENT = 64;

/**
 * What follows `prefix` in the strings that start with it. A linker may store a string inside a
 * longer one that ends with it, so those count where there is no whole one.
 */
export function stringsAfter(prefix: string, text: string): string[] {
  const whole = new Set<string>();
  const inner = new Set<string>();
  for (let at = text.indexOf(prefix); at >= 0; at = text.indexOf(prefix, at + 1)) {
    const end = text.indexOf("\0", at);
    if (end < 0) break;
    (at === 0 || text[at - 1] === "\0" ? whole : inner).add(text.slice(at + prefix.length, end));
  }
  return [...(whole.size > 0 ? whole : inner)];
}
