// The modules that TVM serialises into a library: a Relax executable, GPU code, and the library.
import type { Region } from "../elf.js";
import type { ReadBytes } from "../file-bytes.js";
import { unreadable } from "../kernels/notation.js";

export const EMBEDDED_MODULES = "__tvm_ffi__library_bin";

const MAX_READ_BYTES = 256 * 2 ** 20;

/** Reads TVM's little-endian serialisation, in which a list or string starts with its length. */
export class ByteStream {
  private offset: number;
  private readonly end: number;

  constructor(
    private readonly read: ReadBytes,
    region: Region,
  ) {
    this.offset = region.offset;
    this.end = region.offset + region.size;
  }

  skip(size: number): Region {
    if (size < 0 || size > this.end - this.offset) unreadable("data that is truncated");
    this.offset += size;
    return { offset: this.offset - size, size };
  }

  bytes(size: number): Buffer {
    if (size > MAX_READ_BYTES) unreadable("a table that is too large");
    return this.read(this.skip(size).offset, size);
  }

  int32(): number {
    return this.bytes(4).readInt32LE();
  }

  /** A value too large to be exact as a number is also beyond any file. */
  int64(): number {
    return Number(this.bytes(8).readBigInt64LE());
  }

  words(count = this.int64()): BigInt64Array {
    return new BigInt64Array(new Uint8Array(this.bytes(count * 8)).buffer);
  }

  string(): string {
    return this.bytes(this.int64()).toString();
  }

  list<T>(readItem: () => T): T[] {
    const items: T[] = [];
    for (let left = this.int64(); left > 0; left--) items.push(readItem());
    return items;
  }
}

/** The root module is first. */
export function readEmbeddedModules(
  read: ReadBytes,
  region: Region,
): { kind: string; content: Region }[] {
  const stream = new ByteStream(read, region);
  stream.skip(8);
  // The tree of imports, as compressed sparse rows.
  const rows = stream.words().subarray(1);
  stream.words();
  return Array.from(rows, () => {
    const kind = stream.string();
    return { kind, content: stream.skip(kind === "_lib" ? 0 : stream.int64()) };
  });
}
