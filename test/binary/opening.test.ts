import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readCompiledLibrary } from "../../generator/frontend/binary/index.js";
import { InputError } from "../../generator/model/diagnostic.js";
import { temporaryFolder } from "../support/folders.js";
import { tvmFfiRoot } from "../support/paths.js";
import { oddLibrary, shopLibrary } from "./libraries.js";

async function errorOf(files: string[], timeLimitSeconds?: number) {
  const error = await readCompiledLibrary(files, { timeLimitSeconds }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  return (error as InputError).diagnostics[0]!;
}

test("a crash in an initialiser names the file and what it printed", async () => {
  const library = oddLibrary("ABORTS");
  expect(await errorOf([library])).toMatchObject({
    message: `opening ${library} ended the process (SIGABRT)`,
    notes: [{ message: "it printed: no licence server" }],
  });
});

test("a later crash names the file that crashed, the signal and what it printed", async () => {
  const library = oddLibrary("METADATA_ABORTS");
  expect(await errorOf([oddLibrary("STRANGE_METADATA"), library])).toMatchObject({
    code: "library-crashed",
    message: `opening ${library} ended the process (SIGABRT)`,
    notes: [{ message: "it printed: no licence server" }],
  });
});

test("an exit with status 0 is no success", async () => {
  expect((await errorOf([oddLibrary("EXITS")])).message).toMatch(/exit status 0/);
});

test("a hang names the limit", async () => {
  expect(await errorOf([oddLibrary("HANGS")], 2)).toMatchObject({
    code: "library-hung",
    message: expect.stringContaining("limit of 2 seconds"),
  });
});

test("a missing dependency is named", async () => {
  expect(await errorOf([oddLibrary("UNRESOLVED")])).toMatchObject({
    code: "library-not-opened",
    message: expect.stringContaining("nobody_defines_this"),
  });
});

test("two libraries that register the same names are rejected with the cause", async () => {
  const copy = join(temporaryFolder(), "libcopy.so");
  copyFileSync(shopLibrary(), copy);
  expect(JSON.stringify(await errorOf([shopLibrary(), copy]))).toMatch(/libcopy\.so.*shop\.Item/);
});

test("a library with nothing to bind is an error, not an empty SDK", async () => {
  expect((await errorOf([oddLibrary("NOTHING")])).code).toBe("nothing-registered");
});

test.each([
  ["a versioned name with spaces", shopLibrary, "lib shöp.so.1", "shop.scale"],
  ["a copy of libtvm_ffi", () => join(tvmFfiRoot(), "lib/libtvm_ffi.so"), "core.so", "ffi.Array"],
])("opens %s", async (_title, original, name, expected) => {
  const copy = join(temporaryFolder(), name);
  copyFileSync(original(), copy);
  const { bindings } = await readCompiledLibrary([copy]);
  expect(bindings.functions.map((each) => each.name)).toContain(expected);
});
