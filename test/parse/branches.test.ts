// However its conditionals are laid out, the edited text must mean to any compiler what the
// original means to the real one.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  conditionalsOf,
  decideBranches,
} from "../../generator/frontend/cpp/parse/workers/branches.js";
import { blankNonCode } from "../../generator/toolchain/directives.js";
import {
  preprocessorCommand,
  readPreprocessed,
  runPreprocessor,
} from "../../generator/toolchain/preprocessor.js";
import { temporaryFolder } from "../support/folders.js";

const pick = fc.constantFrom;
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(""));

const directive = (text) =>
  joined(
    pick("", "", "    ", "\t", "/* a */ ", "/* a\n b */ "),
    pick("#", "#  "),
    text,
    pick("", "", "  // a", " /* a\n b */", " \\\n"),
    pick("\n"),
  );

const condition = pick("defined(ON)", "!defined(ON)", "defined(OFF) || \\\n 0", "!defined(OFF)");

const { block } = fc.letrec((tie) => ({
  block: fc.array(tie("item"), { maxLength: 4 }).map((items) => items.join("")),
  item: fc.oneof(
    { maxDepth: 3 },
    pick("int NAME;\n", "  int NAME; // a\n", "\n".repeat(12), "/* a\n\n b */\n"),
    directive(pick('include "empty.h"', 'include "once.h"', "define UNUSED 1", "undef UNUSED")),
    tie("conditional"),
    tie("conditional"),
  ),
  conditional: joined(
    directive(joined(pick("if "), condition)),
    tie("block"),
    fc.oneof(pick(""), joined(directive(joined(pick("elif "), condition)), tie("block"))),
    fc.oneof(pick(""), joined(directive(pick("else")), tie("block"))),
    directive(pick("endif")),
  ),
}));

test("random conditionals are decided as the compiler decides them", () => {
  const folder = temporaryFolder({ "empty.h": "", "once.h": "#pragma once\n" });
  const file = join(folder, "a.cc");
  const namesOf = (text, macro) => {
    writeFileSync(file, text);
    return execFileSync("c++", ["-E", "-P", macro, file], { encoding: "utf8" }).match(/name\d+/g);
  };
  const command = [...preprocessorCommand("c++"), "-DON", file];
  const property = fc.property(fc.array(block, { minLength: 8, maxLength: 8 }), (blocks) => {
    let count = 0;
    const text = `int NAME;\n${blocks.join("")}`.replaceAll("NAME", () => `name${count++}`);
    const expected = namesOf(text, "-DON");
    const { inclusions } = readPreprocessed(runPreprocessor(command).output);
    const own = inclusions.filter((each) => each.file === file);
    const edited = Buffer.from(text);
    for (const edit of decideBranches(text, conditionalsOf(text, blankNonCode(text), true), own))
      edited.write(edit.text, edit.start);
    expect(namesOf(edited, "-DOFF")).toEqual(expected);
  });
  fc.assert(property, { seed: Number(process.env.FFI_GEN_SEED ?? 1), numRuns: 100 });
});
