import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type ts from "typescript";
import { PROJECT_ROOT } from "../support/paths.js";

type Response = ts.server.protocol.Response;

/** Speaks to TypeScript's language server as an editor does. */
export function startTsServer() {
  const program = join(PROJECT_ROOT, "node_modules/typescript/lib/tsserver.js");
  const child = spawn(process.execPath, [program, "--disableAutomaticTypingAcquisition"], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const waiting = new Map<number, (response: Response) => void>();
  createInterface(child.stdout).on("line", (line) => {
    if (!line.startsWith("{")) return;
    const message: Response = JSON.parse(line);
    waiting.get(message.request_seq)?.(message);
  });

  let seq = 0;
  return {
    request(command: string, args: object): Promise<Response["body"]> {
      const request = { seq: ++seq, type: "request", command, arguments: args };
      child.stdin.write(`${JSON.stringify(request)}\n`);
      return new Promise((resolve, reject) =>
        waiting.set(seq, ({ success, body, message }) =>
          success ? resolve(body) : reject(new Error(message)),
        ),
      );
    },
    stop: () => void child.kill(),
  };
}

/** The position of the `|` in `piece`, which is a part of `source` with that mark added. */
export function positionOf(source: string, piece: string) {
  const start = source.indexOf(piece.replace("|", ""));
  if (start < 0) throw new Error(`The program has no ${piece}`);
  const lines = source.slice(0, start + piece.indexOf("|")).split("\n");
  return { line: lines.length, offset: lines.at(-1)!.length + 1 };
}

export function textOf(parts: { text: string }[]) {
  return parts.map((part) => part.text).join("");
}
