import { join } from "node:path";
import { expect, test } from "vitest";
import { ParseFailure } from "../../generator/frontend/cpp/clang/index.js";
import { temporaryFolder } from "../support/folders.js";
import { clang } from "./reading.js";

const folder = temporaryFolder({
  "größe a.h": "#pragma once\nint Declared(int);\n",
  "a.cc":
    '#include "größe a.h"\n#define OP(a) ((a) << 2)\nunsigned long Big() { return OP(~0ul); }\nint x = Declared();\n',
});
const [header, file] = [join(folder, "größe a.h"), join(folder, "a.cc")];

test("a unit gives includes, diagnostics with notes, operators, values and tokens", () => {
  const unit = clang.parse(file, []);
  expect(unit.includes()).toEqual([file, header]);
  expect(unit.diagnostics()).toMatchObject([
    {
      severity: "error",
      position: { file, line: 4 },
      notes: [{ position: { file: header, line: 2 } }],
    },
  ]);
  const big = unit.cursor.children.find(({ spelling }) => spelling === "Big")!;
  const shift = big.descendants().find(({ kind }) => kind === "BinaryOperator")!;
  expect([shift.operator, shift.evaluate()]).toEqual(["<<", 2n ** 64n - 4n]);
  expect(
    big
      .body!.tokens()
      .map(({ text }) => text)
      .join(" "),
  ).toBe("{ return OP ( ~ 0ul ) ; }");
  unit.dispose();
  expect(() => unit.cursor).toThrow("disposed");
});

test("a precompiled header's declarations are listed with the file's own", () => {
  const precompiledHeader = join(folder, "a.pch");
  const saved = clang.parse(header, ["-x", "c++-header"], { forSerialization: true });
  expect(saved.save(precompiledHeader)).toBe(true);
  saved.dispose();
  const unit = clang.parse(file, [], {
    precompiledHeader,
    unsaved: { [file]: "int y = Declared(1);" },
  });
  expect(unit.cursor.children.map(({ spelling }) => spelling).slice(-2)).toEqual(["Declared", "y"]);
  expect(unit.cursor.children.at(-1)!.initializer!.referenced!.location).toEqual({
    file: header,
    line: 2,
    column: 5,
  });
  unit.dispose();
});

test("a file that cannot be read is a ParseFailure", () => {
  expect(() => clang.parse(join(folder, "absent.cc"), [])).toThrow(ParseFailure);
});
