import fc from "fast-check";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { tsdoc } from "../../generator/backend/declarations/tsdoc.js";
import { emitShim } from "../../generator/backend/shim.js";
import { markdownText, stringLiteral } from "../../generator/backend/text/escape.js";
import { cls, emitTexts, field, fn, int32, modelOf } from "./models.js";

const PIECES = [
  ...["*/", "/*", "*", "/", '"', "'", "`", "```", "\\", "${x}", "{{x}}", "{{> stamp}}", "../"],
  ...["\n", "\r", "\u2028", "\u2029", "\0", "\u202e", "\ud800", " ", "- ", "<script>", "word"],
  ...["@deprecated", "@ts-nocheck", "{@link x}", "//# sourceMappingURL=x", "x".repeat(70)],
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((p) => p.join(""));
const SEEDED = { seed: 1, numRuns: 500 };

const parse = (text: string) => ts.createSourceFile("a.ts", text, ts.ScriptTarget.Latest, true);

test("a string literal gives its text back", () => {
  const roundTrips = (text: string) => new Function(`return ${stringLiteral(text)}`)() === text;
  fc.assert(fc.property(hostile, roundTrips), SEEDED);
});

test("no text ends a comment or adds a tag to it", () => {
  const property = fc.property(hostile, hostile, hostile, (text, returns, cppSignature) => {
    const lines = tsdoc({ doc: { text, returns }, cppSignature }, 0);
    const { statements } = parse(`${lines.join("\n")}\ndeclare function f(): void;`);
    expect(statements.map((each) => each.getText())).toEqual(["declare function f(): void;"]);
    const tags = ts.getJSDocTags(statements[0]!).map(({ tagName }) => tagName.text);
    expect(tags).toEqual(["returns"]);
  });
  fc.assert(property, SEEDED);
});

test("text in every place of a model stays text, and names no file", async () => {
  const modelWith = (text: string) => {
    const doc = { text, returns: text, deprecated: text };
    const about = { doc, cppSignature: text, metadata: { [text]: text } };
    const enumerators = [{ name: "kA", value: "0", doc: text }];
    return modelOf({
      [text]: {
        functions: [fn("f", [{ name: "x", type: int32, doc: text }], int32, about)],
        classes: [cls("C", { doc, cppName: text, fields: [field("x", int32, { doc })] })],
        enums: [{ name: "E", underlying: int32, doc, enumerators }],
        unbound: [{ name: text, reason: text, location: { file: text, line: 1, column: 1 } }],
      },
    });
  };
  const syntax = (node: ts.Node): unknown[] => {
    const children: unknown[] = [node.kind];
    node.forEachChild((child) => void children.push(syntax(child)));
    return children;
  };
  const shape = (files: Record<string, string>) =>
    Object.entries(files).map(([path, text]) => [path, path.endsWith("s") && syntax(parse(text))]);

  for (const options of [{}, { package: { name: "demo", bundleLibraries: false } }]) {
    const files = await emitTexts(modelWith(PIECES.join("\n") + PIECES.join("")), options);
    expect(shape(files)).toEqual(shape(await emitTexts(modelWith("plain"), options)));
    expect(Object.values(files).join()).toContain("{{> stamp}}");
  }
});

test("a long paragraph is filled again; lists and code keep their form", () => {
  const long = "word ".repeat(22).trim();
  const text = `${long}\nend\n\n- ${long}\n- short\n\n\`\`\`\n${long}\n\`\`\``;
  expect(tsdoc({ doc: { text } }, 0).map((line) => line.replace(/(word ?){10,}/, "…"))).toEqual([
    ...["/**", " * …", " * word word word end", " * "],
    ...[" * - …", " *   word word word", " * - short", " * "],
    ...[" * ```", " * …", " * ```", " */"],
  ]);
});

test("Markdown shows markup as it was written, and keeps code spans", () => {
  expect(markdownText("# <b>a*b</b> [x](y) `a<b>` snake_case")).toBe(
    "\\# \\<b\\>a\\*b\\</b\\> \\[x\\](y) `a<b>` snake_case",
  );
});

describe("a shim rejects", () => {
  test.each([
    ["a name that is no identifier", "a b", "f<int>", "k.h", /cannot be the name/],
    ["an expression that leaves its macro", "a", "f) int x = (1", "k.h", /not one C\+\+ expr/],
    ["a comment", "a", "f /*", "k.h", /not one C\+\+ expr/],
    ["a directive", "a", "f\n#define X", "k.h", /not one C\+\+ expr/],
    ["a path that would end its quotes", "a", "f<int>", 'k".h', /cannot include/],
  ])("%s", (_, name, expression, include, message) => {
    expect(() => emitShim([{ name, expression }], [include])).toThrow(message);
  });

  test("a name that is used twice", () => {
    const instance = { name: "a", expression: "f<int>" };
    expect(() => emitShim([instance, instance], [])).toThrow(/two instances are called a/);
  });
});
