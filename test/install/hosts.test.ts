import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { readFiles, temporaryProject } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { COMMAND, run, runOrThrow } from "../support/processes.js";
import { condaProgram, newestNode, npmTool } from "./tools.js";

const BUN = `@oven/bun-linux-${process.arch === "arm64" ? "aarch64" : process.arch}`;

const hosts = [
  { name: "Node 26", install: newestNode, args: [] },
  {
    name: "Deno 2.8",
    install: () => condaProgram("deno", "2.8"),
    args: ["run", "-A", "--no-remote"],
  },
  {
    name: "Bun 1.5",
    install: () => join(npmTool(BUN, "1.5.0"), "node_modules", BUN, "bin/bun"),
    args: [],
  },
];

const cwd = temporaryProject(readFiles(join(PROJECT_ROOT, "test/install/fixtures")));
const build = [COMMAND, "build", "host.cc", "--out", "sdk", "--package", "host"];

beforeAll(() => runOrThrow(process.execPath, [...build, "--", "-O0"], { cwd }));

test.for(hosts)("$name runs an SDK", async ({ install, args }) => {
  const env = { DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };
  const result = await run(install(), [...args, "host.mjs"], { cwd, env });
  expect(result).toMatchObject({ status: 0, stdout: "done\n" });
});
