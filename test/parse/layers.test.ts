import fc from "fast-check";
import { expect, test } from "vitest";
import { FileView } from "../../generator/support/file-view.js";
import { IncludeGraph } from "../../generator/frontend/cpp/parse/includes/include-graph.js";
import { IncludePath } from "../../generator/frontend/cpp/parse/includes/include-path.js";
import { Scanner } from "../../generator/frontend/cpp/parse/includes/scanner.js";
import { arrangeLayers } from "../../generator/frontend/cpp/parse/layers/arrange.js";
import { MAX_LAYERS } from "../../generator/frontend/cpp/parse/layers/chooser.js";
import { temporaryFolder } from "../support/folders.js";

const TEXT = `#pragma once\n${"int padding();\n".repeat(8_000)}`;
const operand = (header) => `<${header}.h>`;

/** Each source is the numbers of the headers that it includes. Gives the layers of each. */
function arrange(sources: number[][]): string[][][] {
  const root = temporaryFolder(
    Object.fromEntries([
      ...sources.flat().map((header) => [`${header}.h`, TEXT]),
      ...sources.map((headers, index) => [
        `${index}.cc`,
        headers.map((header) => `#include ${operand(header)}\n`).join(""),
      ]),
    ]),
  );
  const system = { implicitDirectories: [], platformDirectories: [] };
  const path = new IncludePath(["-I", root], system, new Scanner(new FileView()));
  const files = sources.map((_, index) => `${root}/${index}.cc`);
  const layers = arrangeLayers(files, new IncludeGraph(path), { cuda: false });
  return files.map((file) => layers.get(file)!);
}

test("what all share is below what some share, and one file's own header is left out", () => {
  expect(arrange([[0, 1], [0, 1, 3], [2, 0], [2, 0], [0]])).toEqual([
    [["<0.h>"], ["<1.h>"]],
    [["<0.h>"], ["<1.h>"]],
    [["<0.h>"], ["<2.h>"]],
    [["<0.h>"], ["<2.h>"]],
    [["<0.h>"]],
  ]);
});

test("a long ladder of shared headers stays within clang's limit, and leaves out less than a header a file", () => {
  const ladder = Array.from({ length: 20 }, (_, top) => [...Array(top + 1).keys()]);
  const sources = ladder.flatMap((headers) => Array(10).fill(headers));
  const chains = arrange(sources);
  expect(Math.max(...chains.map((layers) => layers.length))).toBe(MAX_LAYERS);
  const leftOut = sources.flat().length - chains.flat(2).length;
  expect(leftOut).toBeLessThan(sources.length);
});

test("no file gets a header twice, or one that it does not include", () => {
  const source = fc.shuffledSubarray([...Array(8).keys()]);
  fc.assert(
    fc.property(fc.array(source, { minLength: 2, maxLength: 24, size: "max" }), (sources) => {
      for (const [index, layers] of arrange(sources).entries()) {
        expect(sources[index]!.map(operand)).toEqual(expect.arrayContaining(layers.flat()));
        expect(layers.flat()).toEqual([...new Set(layers.flat())]);
        expect(layers.length).toBeLessThanOrEqual(MAX_LAYERS);
      }
    }),
    { seed: 1, numRuns: 20 },
  );
});
