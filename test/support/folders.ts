import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { PROJECT_ROOT } from "./paths.js";

export type Files = Record<string, string | Uint8Array>;

const made: string[] = [];
afterAll(() => {
  for (const folder of made.splice(0)) rmSync(folder, { recursive: true, force: true });
});

/** A new folder outside the checkout that holds `files`, removed when the test file ends. */
export function temporaryFolder(files: Files = {}): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "ffi-gen-test-")));
  made.push(folder);
  writeFiles(folder, files);
  return folder;
}

/** A temporary ESM project in which `@ffi-gen/cli`, `@ffi-gen/runtime` and Node's types resolve. */
export function temporaryProject(files: Files = {}): string {
  const folder = temporaryFolder({ "package.json": '{ "type": "module" }\n', ...files });
  const links = {
    "@ffi-gen/cli": PROJECT_ROOT,
    "@ffi-gen/runtime": join(PROJECT_ROOT, "runtime"),
    "@types/node": join(PROJECT_ROOT, "node_modules/@types/node"),
    vite: join(PROJECT_ROOT, "node_modules/vite"),
    vitest: join(PROJECT_ROOT, "node_modules/vitest"),
    ".bin/vite": join(PROJECT_ROOT, "node_modules/.bin/vite"),
    ".bin/vitest": join(PROJECT_ROOT, "node_modules/.bin/vitest"),
    ".bin/ffi-gen": join(PROJECT_ROOT, "bin/ffi-gen.js"),
    ".bin/tsx": join(PROJECT_ROOT, "node_modules/.bin/tsx"),
    ".bin/tsc": join(PROJECT_ROOT, "node_modules/.bin/tsc"),
  };
  for (const [name, target] of Object.entries(links)) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  }
  return folder;
}

export function writeFiles(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** The text of every file under `folder`, by relative path. */
export function readFiles(folder: string): Record<string, string> {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}
