/** A file's bytes, one character each (as Latin-1 decodes them), so that any encoding survives. */
export type Bytes = string;

export interface Edit {
  start: number;
  end: number;
  text: Bytes;
}

export function toBuffer(bytes: Bytes): Buffer {
  return Buffer.from(bytes, "latin1");
}

/** The edits must not overlap. */
export function applyEdits(bytes: Bytes, edits: Edit[]): Bytes {
  return edits
    .toSorted((a, b) => b.start - a.start)
    .reduce((all, { start, end, text }) => all.slice(0, start) + text + all.slice(end), bytes);
}

/** Lines as compilers count them, from 1. */
export class Lines {
  readonly #starts: number[];

  constructor(bytes: Bytes) {
    const ends = [...bytes.matchAll(/\r\n?|\n/g)].map((end) => end.index + end[0].length);
    this.#starts = [0, ...ends];
  }

  lineAt(offset: number): number {
    return this.#starts.findLastIndex((start) => start <= offset) + 1;
  }
}
