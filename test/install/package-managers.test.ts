import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { writeFiles } from "../support/folders.js";
import { shell, STARTER_OUTPUT, tryShell, userProject } from "./user.js";

const MANAGERS = [
  { name: "npm", exec: "npx --no", node: "node", production: "npm ci --omit=dev", local: "*" },
  {
    name: "pnpm",
    exec: "pnpm exec",
    node: "node",
    production: "rm -rf node_modules && pnpm install --prod --frozen-lockfile",
    local: "workspace:*",
  },
  {
    name: "yarn",
    exec: "yarn",
    node: "yarn node",
    production: "yarn workspaces focus --all --production",
    local: "workspace:*",
  },
];

const program = (from: string) => `import { Tensor } from "@ffi-gen/runtime";
  import { axpy } from "${from}";
  const y = Tensor.from(new Float32Array([10, 20, 30]));
  axpy(2, new Float32Array([1, 2, 3]), y);
  console.log("y =", y.toTypedArray().join(", "));`;

describe.each(MANAGERS)("$name", ({ name, exec, node, production, local }) => {
  test("installs from a registry, starts, and runs without development dependencies", async () => {
    const cwd = userProject();
    await shell(cwd, `${name} add @ffi-gen/runtime && ${name} add -D @ffi-gen/cli`);
    expect(existsSync(join(cwd, ".pnp.cjs"))).toBe(name === "yarn");
    const printed = await shell(cwd, `${exec} ffi-gen doctor; ${exec} ffi-gen init; ${name} start`);
    expect(printed).toContain(`  ${name} start`);
    expect(printed).toContain(STARTER_OUTPUT);

    writeFiles(cwd, { "serve.js": program("./sdk/index.js") });
    expect(await shell(cwd, `${production} && ${node} serve.js`)).toContain(STARTER_OUTPUT);
    expect((await tryShell(cwd, `${node} -e 'import("@ffi-gen/cli")'`)).status).toBe(1);
  });

  test("in a workspace, one package builds the SDK that another imports", async () => {
    const manifest = (name: string, fields: object) => JSON.stringify({ name, ...fields });
    const dependencies = { "@ffi-gen/runtime": "*" };
    const cwd = userProject({
      "package.json": manifest("root", { private: true, workspaces: ["packages/*"] }),
      "pnpm-workspace.yaml": "packages: [packages/*]",
      "packages/source/package.json": manifest("source", {
        dependencies,
        devDependencies: { "@ffi-gen/cli": "*" },
      }),
    });
    await shell(
      cwd,
      `${name} install && cd packages/source && ${exec} ffi-gen init
       ${exec} ffi-gen build --out ../kernels --package kernels --bundle-libraries`,
    );
    writeFiles(join(cwd, "packages/app"), {
      "package.json": manifest("app", { dependencies: { ...dependencies, kernels: local } }),
      "main.mjs": program("kernels"),
    });
    const install = name === "pnpm" ? "pnpm install --no-frozen-lockfile" : `${name} install`;
    expect(await shell(cwd, `${install} && cd packages/app && ${node} main.mjs`)).toContain(
      STARTER_OUTPUT,
    );
  });

  if (name === "npm") return;

  test("installs the tarballs, and doctor fails until the project has the runtime", async () => {
    const [cli, runtime] = (inject("tarballs") as string[]).toSorted();
    const cwd = userProject();
    await shell(cwd, `${name} add -D @ffi-gen/cli@file:${cli}`);
    const { status, stdout, stderr } = await tryShell(cwd, `${exec} ffi-gen doctor`);
    expect([status, stdout + stderr]).toEqual([1, expect.stringContaining("@ffi-gen/runtime")]);
    await shell(cwd, `${name} add @ffi-gen/runtime@file:${runtime} && ${exec} ffi-gen doctor`);
  });
});
