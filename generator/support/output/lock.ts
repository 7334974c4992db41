import { createServer, type Server } from "node:net";
import { setTimeout } from "node:timers/promises";
import { digest } from "./manifest.js";

const RETRY_MS = 20;

/**
 * Runs `work` while no other run holds the same folder. The lock is a name in Linux's abstract
 * socket namespace: it leaves no file, and the kernel frees it however its holder ends.
 */
export async function withFolderLock<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const server = createServer((socket) => socket.destroy());
  while (await isTaken(server, `\0ffi-gen-${digest(folder)}`)) await setTimeout(RETRY_MS);
  try {
    return await work();
  } finally {
    server.close();
  }
}

/** Where there is no such namespace, nothing is ever taken. */
function isTaken(server: Server, name: string): Promise<boolean> {
  return new Promise((resolve) => {
    server.removeAllListeners("error").removeAllListeners("listening");
    server.on("error", ({ code }: NodeJS.ErrnoException) => resolve(code === "EADDRINUSE"));
    server.listen({ path: name, exclusive: true }, () => resolve(false));
  });
}
