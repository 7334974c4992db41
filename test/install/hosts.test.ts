import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { locateProgram } from "../../generator/toolchain/places.js";
import { readFiles, temporaryProject } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { COMMAND, run, runOrThrow } from "../support/processes.js";

const HOSTS = join(PROJECT_ROOT, ".tools/hosts");
const fromConda = (name: string) => [
  "micromamba",
  "create",
  "-qy",
  "-p",
  join(HOSTS, name),
  "--override-channels",
  "-c",
  "conda-forge",
];
const BUN = `@oven/bun-linux-${process.arch === "arm64" ? "aarch64" : process.arch}`;

const hosts = [
  {
    name: "Node 26",
    program: "node/bin/node",
    args: [],
    install: [...fromConda("node"), "nodejs=26.10"],
  },
  {
    name: "Deno 2.8",
    program: "deno/bin/deno",
    args: ["run", "-A", "--no-remote"],
    install: [...fromConda("deno"), "deno=2.8"],
  },
  {
    name: "Bun 1.5",
    program: `bun/node_modules/${BUN}/bin/bun`,
    args: [],
    install: ["npm", "install", "--prefix", join(HOSTS, "bun"), `${BUN}@1.5.0`],
  },
];

const cwd = temporaryProject(readFiles(join(PROJECT_ROOT, "test/install/fixtures")));
const build = [COMMAND, "build", "host.cc", "--out", "sdk", "--package", "host"];

beforeAll(() => runOrThrow(process.execPath, [...build, "--", "-O0"], { cwd }));

test.for(hosts)("$name runs an SDK", async ({ program, args, install }, { skip }) => {
  const [installer = "", ...installArguments] = install;
  if (!existsSync(join(HOSTS, program))) {
    if (!locateProgram(installer)) skip(`it takes ${installer} to get it`);
    await runOrThrow(installer, installArguments);
  }
  const env = { DENO_NO_UPDATE_CHECK: "1" };
  const result = await run(join(HOSTS, program), [...args, "host.mjs"], { cwd, env });
  expect(result).toMatchObject({ status: 0, stdout: "done\n" });
});
