import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { attempt, succeeds } from "./attempt.js";
import { limit, MIB } from "./limits.js";
import { digestOfBytes } from "./digest.js";

export interface CacheOptions {
  /** False neither reads nor writes the cache. */
  cache?: boolean;
  cacheDirectory?: string;
}

/** Only files with such names are ever deleted, whatever folder the cache is pointed at. */
const OWN_FILE = /^([0-9a-f]{32})\.(entry|folder|[0-9a-f]{12}\.\w+)$/;
const BLOCK_BYTES = 4096;

/**
 * A folder of JSON entries, by digest. It needs no lock: an entry is renamed into place whole,
 * and carries a checksum. What cannot be read is a miss, and a failed write is ignored.
 */
export class Cache {
  constructor(readonly directory: string) {}

  read<T>(key: string): T | undefined {
    const path = join(this.directory, `${key}.entry`);
    const bytes = attempt(() => fs.readFileSync(path));
    if (!bytes) return undefined;
    const lineEnd = bytes.indexOf("\n");
    const body = bytes.subarray(lineEnd + 1);
    if (bytes.toString("latin1", 0, lineEnd) !== digestOfBytes(body)) return undefined;
    attempt(() => fs.utimesSync(path, new Date(), new Date()));
    return JSON.parse(body.toString()) as T;
  }

  write(key: string, value: unknown): void {
    const body = JSON.stringify(value);
    const staged = this.attachment(key, "staged");
    attempt(() => {
      this.#create();
      fs.writeFileSync(staged, `${digestOfBytes(body)}\n${body}`);
      fs.renameSync(staged, join(this.directory, `${key}.entry`));
    });
    attempt(() => fs.rmSync(staged, { force: true }));
  }

  /** A path, never given before, for a file that is evicted together with an entry. */
  attachment(key: string, extension: string): string {
    return join(this.directory, `${key}.${randomBytes(6).toString("hex")}.${extension}`);
  }

  /** A folder to build in. It is evicted as a whole, and each call counts as a use. */
  folder(key: string): string {
    const path = join(this.directory, `${key}.folder`);
    this.#create();
    fs.mkdirSync(path, { recursive: true });
    attempt(() => fs.utimesSync(path, new Date(), new Date()));
    return path;
  }

  remove(key: string, attachments: string[]): void {
    // By name only: an entry that was copied from another folder still holds that folder's paths.
    for (const name of [`${key}.entry`, ...attachments.map((path) => basename(path))]) {
      attempt(() => fs.rmSync(join(this.directory, name)));
    }
  }

  isWritable(): boolean {
    return succeeds(() => {
      this.#create();
      fs.accessSync(this.directory, fs.constants.W_OK);
    });
  }

  /** Deletes the entries that were used longest ago, until the rest fit the limit. */
  prune(): void {
    const entries = new Map<string, { paths: string[]; bytes: number; used: number }>();
    for (const name of attempt(() => fs.readdirSync(this.directory)) ?? []) {
      const key = OWN_FILE.exec(name)?.[1];
      const path = join(this.directory, name);
      const status = key && attempt(() => fs.lstatSync(path));
      if (!status) continue;
      const { paths = [], bytes = 0, used = 0 } = entries.get(key) ?? {};
      entries.set(key, {
        paths: [...paths, path],
        bytes: bytes + sizeOf(path, status),
        used: Math.max(used, status.mtimeMs),
      });
    }
    let room = limit("FFI_GEN_MAX_CACHE_MIB") * MIB;
    for (const { paths, bytes } of [...entries.values()].sort((a, b) => b.used - a.used)) {
      if (bytes <= room) room -= bytes;
      else for (const path of paths) attempt(() => fs.rmSync(path, { recursive: true }));
    }
  }

  #create(): void {
    fs.mkdirSync(this.directory, { recursive: true, mode: 0o700 });
  }
}

function sizeOf(path: string, status: fs.Stats): number {
  let bytes = Math.max(status.size, BLOCK_BYTES);
  for (const name of (status.isDirectory() && attempt(() => fs.readdirSync(path))) || []) {
    bytes += attempt(() => sizeOf(join(path, name), fs.lstatSync(join(path, name)))) ?? 0;
  }
  return bytes;
}

/** The user's cache, or nothing if it is switched off or there is no home to keep it in. */
export function openCache({ cache = true, cacheDirectory }: CacheOptions): Cache | undefined {
  const directory = cache && (cacheDirectory || attempt(defaultDirectory));
  return directory ? new Cache(resolve(directory)) : undefined;
}

function defaultDirectory(): string {
  const { FFI_GEN_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  const usual = process.platform === "darwin" ? "Library/Caches" : ".cache";
  return FFI_GEN_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), usual), "ffi-gen");
}
