import { join } from "node:path";
import { expect, test } from "vitest";
import { formatLines } from "../../generator/commands/lint/format-lines.js";
import { temporaryFolder } from "../support/folders.js";

function formatFirstLine(style, before) {
  const file = join(temporaryFolder({ ".clang-format": style }), "a.cc");
  return formatLines(file, before, before.replace("Tensor", "tvm::ffi::Tensor"), [1]);
}

const NARROW = "BasedOnStyle: LLVM\nColumnLimit: 36\n";

test("the other lines of an untidy statement stay as they are", () => {
  expect(formatFirstLine(NARROW, "void Run(Tensor   a,\n int   b);\n")).toBe(
    "void Run(tvm::ffi::Tensor a,\n int   b);\n",
  );
});

test("a tidy statement stays tidy", () => {
  expect(formatFirstLine(NARROW, "void Run(Tensor first, int second,\n         int n);\n")).toBe(
    "void Run(tvm::ffi::Tensor first,\n         int second, int n);\n",
  );
});

test("the file's line ends outrank the style's", () => {
  expect(formatFirstLine(`${NARROW}LineEnding: LF\n`, "void Run(Tensor a, int second);\r\n")).toBe(
    "void Run(tvm::ffi::Tensor a,\r\n         int second);\r\n",
  );
});
