// UPDATE_EXPECTED=1 rewrites the files under expected/.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { emitShim } from "../../generator/backend/shim.js";
import { readFiles, writeFiles } from "../support/folders.js";
import { cls, emitTexts, field, fn, int64, method, modelOf, object, symbol } from "./models.js";
import { showcase } from "./showcase.js";

function expectFiles(name: string, files: Record<string, string>) {
  const folder = join(import.meta.dirname, "expected", name);
  if (process.env["UPDATE_EXPECTED"]) {
    rmSync(folder, { recursive: true, force: true });
    writeFiles(folder, files);
  }
  expect(files).toEqual(readFiles(folder));
}

const libraryFiles = { demo: ["/project/lib/libbase.so", "/project/build/libdemo.so"] };

test("an SDK with every kind of type and declaration", async () => {
  expectFiles("showcase", await emitTexts(showcase, { libraryFiles }));
});

test("a package", async () => {
  const [demo] = showcase.libraries;
  const functions = demo!.functions.filter(({ name }) => !name.startsWith("echo."));
  const files = await emitTexts(modelOf({ demo: { ...demo, functions } }), {
    libraryFiles,
    package: { name: "@demo/sdk", version: "1.2.3", bundleLibraries: false },
  });
  expectFiles("package", files);
});

test("several libraries, camel case, int64 as number, and renames", async () => {
  const model = modelOf({
    "rms-norm": {
      functions: [
        symbol("run", { row_count: int64 }, int64),
        symbol("old_name", {}, { ...int64, unbounded: true }),
      ],
      classes: [cls("plan.Tile_plan", { reflected: false })],
    },
    paged_attention: {
      functions: [symbol("run"), fn("plan.make_plan", {}, object("plan.Tile_plan")), fn("a.b")],
      classes: [
        cls("plan.Tile_plan", {
          fieldConstructor: true,
          fields: [field("tile_size", int64, { writable: true }), field("n", int64)],
          methods: [method("total_size", {}, int64)],
        }),
      ],
    },
  });
  const renames = { "a.b": "c.d_e", old_name: "fresh", "plan.Tile_plan.n": "count" };
  expectFiles("options", await emitTexts(model, { naming: "camel", int64: "number", renames }));
});

test("a shim", () => {
  const instances = [
    { name: "scale_f32", expression: "demo::scale<float>" },
    { name: "tile_f16", expression: "demo::tile<half,\n  4>" },
  ];
  expectFiles("shim", { "shim.cc": emitShim(instances, ["../src/my kernels.cuh"]) });
});

test("the bytes depend neither on the folder nor on the order of the model", async () => {
  const moved = JSON.parse(JSON.stringify(showcase).replaceAll("/project/", "/else/where/"));
  moved.libraries[0].functions.reverse();
  moved.libraries[0].classes.reverse();
  expect(await emitTexts(moved, { outDirectory: "/else/where/sdk" })).toEqual(
    await emitTexts(showcase),
  );
});

test("code and comments fit in 100 columns, and no type is any", async () => {
  const files = await emitTexts(showcase);
  const lines = [files["api.ts"], files["bindings.ts"], files["index.ts"]].join("").split("\n");
  expect(lines.filter((line) => line.length > 100 || /[:<|] ?any\b/.test(line))).toEqual([]);
});
