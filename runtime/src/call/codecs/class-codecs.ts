// The classes that users see live in the layers above. Each registers here how it crosses as an
// `Any`, so that untyped calls and callbacks need not import it.
import type { Tag } from "../../core/frame.js";
import type { Codec } from "../codec.js";

export interface ClassCodec extends Pick<Codec, "write" | "read"> {
  /** The cells that it reads. */
  readonly tags: readonly Tag[];
  /** Whether it writes this value. May run user code. */
  accepts?(value: unknown): boolean;
  /** Reads a callback's argument as a view that is disposed of when the callback returns. */
  borrow?(cell: number): Borrowed;
}

export interface Borrowed {
  dispose(): void;
}

const classCodecs: ClassCodec[] = [];
const byTag = new Map<Tag, ClassCodec>();

export function registerClassCodec(codec: ClassCodec): void {
  classCodecs.push(codec);
  for (const tag of codec.tags) byTag.set(tag, codec);
}

export function classCodecOfValue(value: unknown): ClassCodec | undefined {
  return classCodecs.find((codec) => codec.accepts?.(value));
}

export function classCodecOfTag(tag: Tag): ClassCodec | undefined {
  return byTag.get(tag);
}
