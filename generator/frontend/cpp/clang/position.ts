import type { SourceLocation } from "../../../model/diagnostic.js";

/** A location with its offset in bytes. Columns count bytes too. */
export interface Position extends SourceLocation {
  offset: number;
}

/** Bytes `start` up to, and not including, `end`. */
export interface ByteRange {
  file: string;
  start: number;
  end: number;
}

export function locationOf(position: Position | undefined): SourceLocation | undefined {
  return position && { file: position.file, line: position.line, column: position.column };
}
