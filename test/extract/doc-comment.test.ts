import fc from "fast-check";
import { expect, test } from "vitest";
import {
  parseDocComment,
  tidyDocString,
} from "../../generator/frontend/cpp/extract/doc-comment.js";

test.each([
  "/** Text. */",
  "/*! \\brief Text. */",
  "/// Text.",
  "//! @brief Text.",
  "///< Text.",
  "/*!< Text. */",
  "/*******\n * Text.\n *******/",
  "/**\r\n\tText.\r\n*/",
])("markers go: %j", (raw) => {
  expect(parseDocComment(raw)?.text).toBe("Text.");
});

test("commands become fields or labelled paragraphs", () => {
  const raw = String.raw`/*!
   * \brief Scales \p values,
   *        \b in place.
   *
   * - first
   *   - nested
   * \tparam T Dropped,
   *   on both lines.
   * \param[in,out] values What is
   *        scaled.
   * @param x,y Both.
   * @tensor values float32
   * \note Mail a@b.example about \unknown things.
   * \return The count.
   * \deprecated Use Resize.
   */`;
  expect(parseDocComment(raw)).toEqual({
    text: "Scales `values`,\nin place.\n\n- first\n  - nested\n\nNote: Mail a@b.example about \\unknown things.",
    returns: "The count.",
    deprecated: "Use Resize.",
    parameters: [
      { name: "values", text: "What is scaled." },
      { name: "x", text: "Both." },
      { name: "y", text: "Both." },
    ],
  });
});

test("code is kept as it is, and always closed", () => {
  const raw = "/// \\code{.cpp}\n/// if (a)\n///   \\return *p;";
  expect(parseDocComment(raw)?.text).toBe("```cpp\nif (a)\n  \\return *p;\n```");
});

test("a comment that says nothing is none", () => {
  expect(["", "/** */", "///", "/** @{ */"].map(parseDocComment)).toEqual(Array(4).fill(undefined));
});

test("a doc string holds no commands", () => {
  expect(tidyDocString("Adds \\p a.\r\n\r\n    One\r\n      two\n")).toBe(
    "Adds \\p a.\n\nOne\n  two",
  );
});

const SEEDED = { seed: 20, numRuns: 2000 };
const PIECES = [
  "/**",
  "*/",
  "///",
  "*",
  "\n",
  "\r\n",
  " ",
  "\\param",
  "@return",
  "\\code",
  "\\endcode",
  "```",
  "\\p",
  "[in]",
  "\uFEFF",
];
const soup = fc
  .array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: "binary", maxLength: 5 })), {
    maxLength: 40,
  })
  .map((pieces) => pieces.join(""));

test("any text gives tidy documentation or none, whatever its line ends", () => {
  fc.assert(
    fc.property(soup, (raw) => {
      const comment = parseDocComment(raw);
      const text = comment?.text ?? "";
      expect(text).toBe(text.trim());
      expect(text).not.toMatch(/\r|\uFEFF|\n{3}/);
      expect(parseDocComment(raw.replace(/\r\n?|\n/g, "\r\n"))).toEqual(comment);
    }),
    SEEDED,
  );
});

test("prose comes through every comment style unchanged", () => {
  const line = fc.stringMatching(/^[A-Za-zé]([\w é{}$"'<>.,/-]*[\w.])?$/);
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 5 }), (lines) => {
      const block = `/**\n${lines.map((text) => ` * ${text}\n`).join("")} */`;
      const slashes = lines.map((text) => `/// ${text}`).join("\n  ");
      expect(parseDocComment(block)?.text).toBe(lines.join("\n"));
      expect(parseDocComment(slashes)?.text).toBe(lines.join("\n"));
    }),
    SEEDED,
  );
});
