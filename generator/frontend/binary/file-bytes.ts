import { closeSync, openSync, readSync } from "node:fs";

/** Random access to a file that may be too large to hold in memory. */
export type ReadBytes = (offset: number, size: number) => Buffer;

export function withFileBytes<T>(file: string, use: (read: ReadBytes) => T): T {
  const descriptor = openSync(file, "r");
  try {
    return use((offset, size) => {
      const buffer = Buffer.alloc(size);
      readSync(descriptor, buffer, 0, size, offset);
      return buffer;
    });
  } finally {
    closeSync(descriptor);
  }
}
