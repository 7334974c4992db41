import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { InputError, inputError } from "../../model/diagnostic.js";

/** What the dynamic loader knows of a shared library. */
export interface SharedLibrary {
  soname?: string;
  /** The libraries that it names as dependencies. */
  needed: string[];
  /** The functions that it defines and exports. */
  functions: string[];
  /** The variables and constants that it defines and exports. */
  variables: Map<string, Region>;
  /** The symbols that other libraries must define. */
  imports: string[];
  /** What the loader maps read-only: code and constants. */
  readOnly: Region[];
}

/** A range of the file. */
export interface Region {
  offset: number;
  size: number;
}

const ELF_MAGIC = 0x7f454c46;
const ELF_64_LITTLE_ENDIAN = 0x0201;
const SHARED_OBJECT = 3;
const SIZE = { header: 64, segment: 56, dynamicEntry: 16, symbol: 24 };
const SEGMENT = { load: 1, dynamic: 2 };
const TAG = {
  end: 0,
  needed: 1,
  hash: 4,
  strings: 5,
  symbols: 6,
  stringsSize: 10,
  soname: 14,
  gnuHash: 0x6ffffef5,
};
/** STT_FUNC and STT_GNU_IFUNC. */
const FUNCTION_TYPES = [2, 10];
const OBJECT_TYPE = 1;
const WRITABLE = 2;
const MAX_TABLE_MIB = 512;

interface Segment extends Region {
  type: number;
  flags: number;
  address: number;
}

/**
 * Reads the tables that the loader reads, not the section headers, which a library may lack.
 * Nothing of the file is run.
 */
export function readSharedLibrary(file: string): SharedLibrary {
  let descriptor: number | undefined;
  try {
    // Without O_NONBLOCK, a named pipe would make us wait for its writer.
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    return new ElfReader(file, descriptor).read();
  } catch (error) {
    if (error instanceof InputError || !(error instanceof Error && "syscall" in error)) throw error;
    throw inputError({
      code: "unreadable-library",
      message: `cannot read the library ${file}: ${error.message}`,
      remedy: "Build the library first, and give the path of its .so file.",
    });
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

class ElfReader {
  private readonly file: string;
  private readonly descriptor: number;
  private readonly fileSize: number;
  private readonly segments: Segment[];

  constructor(file: string, descriptor: number) {
    this.file = file;
    this.descriptor = descriptor;
    this.fileSize = fstatSync(descriptor).size;
    this.segments = this.readSegments(this.readHeader());
  }

  read(): SharedLibrary {
    const entries = this.readDynamicEntries();
    const tags = new Map(entries);
    const required = (tag: number): number =>
      tags.get(tag) ?? this.reject("it has no dynamic symbol table");
    const strings = this.mapped(required(TAG.strings), required(TAG.stringsSize));
    const symbols = this.mapped(required(TAG.symbols), this.countSymbols(tags) * SIZE.symbol);
    const soname = tags.get(TAG.soname);
    const library: SharedLibrary = {
      ...(soname !== undefined && { soname: this.stringAt(strings, soname) }),
      needed: entries.flatMap(([tag, at]) =>
        tag === TAG.needed ? this.stringAt(strings, at) : [],
      ),
      functions: [],
      variables: new Map(),
      imports: [],
      readOnly: this.segments.filter(
        ({ type, flags }) => type === SEGMENT.load && !(flags & WRITABLE),
      ),
    };
    for (let at = 0; at < symbols.length; at += SIZE.symbol) {
      const info = symbols.readUInt8(at + 4);
      const isLocal = info >> 4 === 0;
      if (isLocal) continue;
      const name = this.stringAt(strings, symbols.readUInt32LE(at));
      if (symbols.readUInt16LE(at + 6) === 0) library.imports.push(name);
      else if (FUNCTION_TYPES.includes(info & 0xf)) library.functions.push(name);
      else if ((info & 0xf) === OBJECT_TYPE) {
        const region = this.regionAt(readWord(symbols, at + 8), readWord(symbols, at + 16));
        // A variable that starts as zeros has no bytes in the file.
        library.variables.set(name, region ?? { offset: 0, size: 0 });
      }
    }
    return library;
  }

  private readHeader(): Buffer {
    if (this.fileSize < 4 || this.bytes(0, 4).readUInt32BE() !== ELF_MAGIC) {
      this.reject("it is not an ELF file");
    }
    const header = this.bytes(0, SIZE.header);
    if (header.readUInt16BE(4) !== ELF_64_LITTLE_ENDIAN) {
      this.reject("it is not built for a 64-bit little-endian machine");
    }
    if (header.readUInt16LE(16) !== SHARED_OBJECT) this.reject("it was not linked with -shared");
    return header;
  }

  private readSegments(header: Buffer): Segment[] {
    const count = header.readUInt16LE(56);
    const table = this.bytes(readWord(header, 32), count * SIZE.segment);
    return Array.from({ length: count }, (_, index) => {
      const entry = table.subarray(index * SIZE.segment);
      const segment = {
        type: entry.readUInt32LE(0),
        flags: entry.readUInt32LE(4),
        offset: readWord(entry, 8),
        address: readWord(entry, 16),
        size: readWord(entry, 32),
      };
      // The loader would die of SIGBUS here.
      if (segment.type === SEGMENT.load) this.requireInFile(segment.offset, segment.size);
      return segment;
    });
  }

  private readDynamicEntries(): [tag: number, value: number][] {
    const segment =
      this.segments.find(({ type }) => type === SEGMENT.dynamic) ??
      this.reject("it has no dynamic section");
    const table = this.bytes(segment.offset, segment.size);
    const entries: [number, number][] = [];
    for (let at = 0; at + SIZE.dynamicEntry <= table.length; at += SIZE.dynamicEntry) {
      const tag = readWord(table, at);
      if (tag === TAG.end) break;
      entries.push([tag, readWord(table, at + 8)]);
    }
    return entries;
  }

  /** ELF states the number of symbols only through its hash tables. */
  private countSymbols(tags: Map<number, number>): number {
    const hash = tags.get(TAG.hash);
    if (hash !== undefined) return this.mapped(hash, 8).readUInt32LE(4);
    const gnuHash = tags.get(TAG.gnuHash) ?? this.reject("it has no symbol hash table");
    const header = this.mapped(gnuHash, 16);
    const firstHashed = header.readUInt32LE(4);
    const bucketsAddress = gnuHash + header.length + header.readUInt32LE(8) * 8;
    const buckets = this.mapped(bucketsAddress, header.readUInt32LE(0) * 4);
    let last = 0;
    for (let at = 0; at < buckets.length; at += 4) last = Math.max(last, buckets.readUInt32LE(at));
    if (last === 0 || last < firstHashed) return firstHashed;
    const chains = bucketsAddress + buckets.length;
    // The low bit marks the end of a chain.
    while ((this.mapped(chains + (last - firstHashed) * 4, 4).readUInt32LE() & 1) === 0) last++;
    return last + 1;
  }

  private stringAt(strings: Buffer, start: number): string {
    const end = start < strings.length ? strings.indexOf(0, start) : -1;
    if (end < 0) this.reject("a name lies outside its string table");
    return strings.toString("utf8", start, end);
  }

  private regionAt(address: number, size: number): Region | undefined {
    const segment = this.segments.find(
      (each) =>
        each.type === SEGMENT.load &&
        address >= each.address &&
        address + size <= each.address + each.size,
    );
    return segment && { offset: segment.offset + (address - segment.address), size };
  }

  private mapped(address: number, length: number): Buffer {
    const region = this.regionAt(address, length) ?? this.reject("a table lies in no segment");
    return this.bytes(region.offset, length);
  }

  private bytes(offset: number, length: number): Buffer {
    this.requireInFile(offset, length);
    if (length > MAX_TABLE_MIB * 2 ** 20) {
      this.reject(`a table is over the limit of ${MAX_TABLE_MIB} MiB`);
    }
    const buffer = Buffer.alloc(length);
    readSync(this.descriptor, buffer, 0, length, offset);
    return buffer;
  }

  private requireInFile(offset: number, length: number): void {
    if (offset + length > this.fileSize) this.reject("it is truncated or damaged");
  }

  private reject(reason: string): never {
    throw inputError({
      code: "invalid-library",
      message: `${this.file} is not a usable shared library: ${reason}`,
      remedy: "Give the .so file that the linker wrote; if this is it, build it again.",
    });
  }
}

/** A word too large to be exact as a number is also beyond any file, and is rejected as such. */
function readWord(buffer: Buffer, offset: number): number {
  return Number(buffer.readBigUInt64LE(offset));
}
