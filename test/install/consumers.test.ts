// The default SDK under the tools that are not part of `npm test`.
import { beforeAll, describe, expect, test } from "vitest";
import { writeFiles } from "../support/folders.js";
import { newestNode } from "./tools.js";
import { shell, STARTER_OUTPUT, starterProject } from "./user.js";

const TOOLS = [
  ...["typescript@5.9.3", "jest@30.5.2", "ts-jest@29.4.15", "@types/jest@30.0.0"],
  ...["@babel/preset-typescript@7.27.1", "@babel/plugin-transform-modules-commonjs@7.27.1"],
];

const JEST_TEST = `import { Tensor } from "@ffi-gen/runtime";
  import { axpy } from "./sdk/index.js";
  test("axpy", async () => {
    const y = Tensor.from(new Float32Array([10, 20]));
    axpy(2, new Float32Array([1, 2]), y);
    await axpy.async(1, new Float32Array([1, 1]), y);
    expect(y.toTypedArray()).toEqual(new Float32Array([13, 25]));
    expect(() => axpy(1, new Float32Array(1), y)).toThrow("differ in length");
  });`;

describe.each(["module", "commonjs"])("in a project of type %s", (type) => {
  let cwd = "";
  beforeAll(async () => {
    cwd = await starterProject(TOOLS, { "package.json": JSON.stringify({ type }) });
  });

  test("npm start", async () => {
    expect(await shell(cwd, "npm start")).toContain(STARTER_OUTPUT);
  });

  test.runIf(type === "module")("node main.ts, on a Node that strips types", async () => {
    expect(await shell(cwd, `${newestNode()} main.ts`)).toContain(STARTER_OUTPUT);
  });

  test("tsc with init's tsconfig, then node", async () => {
    expect(await shell(cwd, "npx --no tsc && node dist/main.js")).toContain(STARTER_OUTPUT);
  });

  test.each([
    ["ts-jest", { isolatedModules: true, useESM: type === "module" }],
    [
      "babel-jest",
      {
        presets: ["@babel/preset-typescript"],
        plugins: type === "module" ? [] : ["@babel/plugin-transform-modules-commonjs"],
      },
    ],
  ])("Jest with %s, over two files in one process", async (transformer, options) => {
    const config = {
      transform: { "\\.ts$": [transformer, options] },
      extensionsToTreatAsEsm: type === "module" ? [".ts"] : [],
      testMatch: ["<rootDir>/*.test.ts"],
    };
    writeFiles(cwd, {
      "jest.config.json": JSON.stringify(config),
      "first.test.ts": JEST_TEST,
      "second.test.ts": JEST_TEST,
    });
    const flag = type === "module" ? "--experimental-vm-modules" : "";
    const printed = await shell(cwd, `node ${flag} node_modules/.bin/jest --runInBand 2>&1`);
    expect(printed).toMatch(/Tests: +2 passed, 2 total/);
  });
});
