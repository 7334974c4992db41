import { randomUUID } from "node:crypto";
import { type FileHandle, open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const LFS_POINTER = "version https://git-lfs";

export function pathOf(location: string | URL): string {
  return typeof location === "string" ? location : fileURLToPath(location);
}

/** An open file, whose errors name it. */
export class InputFile {
  private constructor(
    readonly path: string,
    readonly size: number,
    private readonly handle: FileHandle,
  ) {}

  static async open(path: string): Promise<InputFile> {
    const stats = await stat(path);
    if (!stats.isFile()) throw unreadable(path, "it is not a regular file");
    return new InputFile(path, stats.size, await open(path));
  }

  error(reason: string): Error {
    return unreadable(this.path, reason);
  }

  /** For a file that does not begin as the format does. */
  async formatError(format: string): Promise<Error> {
    const start = (await this.read(0, Math.min(this.size, LFS_POINTER.length))).toString("latin1");
    if (start === "") return this.error("it is empty");
    if (start === LFS_POINTER) return this.error("it is a Git LFS pointer; run `git lfs pull`");
    const isZip = start.startsWith("PK\x03\x04");
    return this.error(`it is ${isZip ? "a zip archive (such as .npz or .pt), " : ""}not ${format}`);
  }

  /** Throws unless the file ends where its header says. */
  requireSize(size: number): void {
    if (size === this.size) return;
    const problem = size > this.size ? "it is truncated" : "it has data after the last tensor";
    throw this.error(`${problem} (its header describes ${size} bytes, and it has ${this.size})`);
  }

  async read(position: number, length: number): Promise<Buffer> {
    if (position + length > this.size) this.requireSize(position + length);
    const bytes = Buffer.alloc(length);
    await this.readInto(bytes, position);
    return bytes;
  }

  async readInto(bytes: Uint8Array, position: number): Promise<void> {
    for (let done = 0; done < bytes.length;) {
      const { bytesRead } = await this.handle.read(
        bytes,
        done,
        bytes.length - done,
        position + done,
      );
      if (bytesRead === 0) throw this.error("it was truncated while it was being read");
      done += bytesRead;
    }
  }

  close(): Promise<void> {
    return this.handle.close();
  }
}

export function unreadable(path: string, reason: string): Error {
  return new Error(`Cannot read ${path}: ${reason}.`);
}

export interface OutputFile {
  path: string;
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

/** Replaces no file until all are whole on disk. A symbolic link and a file's mode are kept. */
export async function replaceFiles(files: readonly OutputFile[]): Promise<void> {
  const staged = new Map<string, string>();
  try {
    for (const { path, chunks } of files) {
      const old = await stat(path).catch(() => undefined);
      if (old && !old.isFile()) throw new Error(`Cannot write ${path}: it is not a regular file.`);
      const target = old ? await realpath(path) : path;
      const temporary = join(await realpath(dirname(target)), `.${randomUUID()}.tmp`);
      const handle = await open(temporary, "wx");
      staged.set(temporary, target);
      try {
        if (old) await handle.chmod(old.mode);
        for await (const chunk of chunks) await handle.writeFile(chunk);
        await handle.sync();
      } finally {
        await handle.close();
      }
    }
    for (const [temporary, target] of staged) await rename(temporary, target);
  } finally {
    for (const temporary of staged.keys()) await rm(temporary, { force: true });
  }
}
