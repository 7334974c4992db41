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
