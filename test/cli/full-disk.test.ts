import { join } from "node:path";
import { expect, test } from "vitest";
import { readFiles, temporaryFolder, writeFiles } from "../support/folders.js";
import { COMMAND, run } from "../support/processes.js";
import { NARROW, smallProject, WIDE, WIDER_COUNT } from "./project.js";

const cwd = smallProject();
const sdk = () => readFiles(join(cwd, "out"));

/** A limit on file size needs no privileges, and stops every write: libclang's and jiti's too. */
async function generateWithRoomFor(kibibytes: number, ...flags: string[]) {
  const env = { FFI_GEN_CACHE_DIR: temporaryFolder(), TMPDIR: temporaryFolder() };
  // A new text, so that jiti has to write to its cache.
  const config = `export default { sources: "src", out: "out/sdk" }; // ${env.TMPDIR}`;
  writeFiles(cwd, { "ffi-gen.config.ts": config });
  const limited = ["-c", `ulimit -f ${kibibytes} && exec "$@"`, "bash", process.execPath, COMMAND];
  return run("bash", [...limited, "generate", "-DFACTOR=2", ...flags], { cwd, env });
}

test("with room for the SDK but not for precompiled headers, generate succeeds", async () => {
  writeFiles(cwd, {
    "src/more.cc":
      "#include <tvm/ffi/function.h>\nvoid Idle();\nTVM_FFI_DLL_EXPORT_TYPED_FUNC(idle, Idle);\n",
    "out/sdk/notes.md": "mine",
  });
  expect(await generateWithRoomFor(16)).toMatchObject({ status: 0, stderr: "" });
  expect(sdk()["sdk/api.ts"]).toContain(NARROW);
});

test("with no room at all, generate says so and leaves the earlier SDK", async () => {
  const before = sdk();
  writeFiles(cwd, WIDER_COUNT);
  expect(await generateWithRoomFor(0, "--no-cache")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^ffi-gen: error: cannot write .*\n {2}help: Free some .*\n$/),
  });
  expect(sdk()).toEqual(before);

  expect((await generateWithRoomFor(16)).status).toBe(0);
  expect(sdk()["sdk/api.ts"]).toContain(WIDE);
  expect(sdk()["sdk/notes.md"]).toBe("mine");
});
