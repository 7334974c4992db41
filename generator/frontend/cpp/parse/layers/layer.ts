import { reach, type Header, type IncludeGraph } from "../includes/include-graph.js";
import { Scan } from "../includes/scan.js";

/** What one precompiled header adds to the one below it: the operands of its `#include` lines. */
export type Layer = string[];

export function textOf(layer: Layer): string {
  return layer.map((operand) => `#include ${operand}\n`).join("");
}

/** All that a layer's lines include, whether or not a lower layer has it already. */
export function headersIn(layer: Layer, graph: IncludeGraph): Header[] {
  return graph.headersOfLines(new Scan(Buffer.from(textOf(layer)).toString("latin1")).includes);
}

/** As much of a layer as can be had without the `unfit` files, which name their includers too. */
export function narrowLayer(layer: Layer, unfit: Set<string>, graph: IncludeGraph): Layer {
  if (unfit.size === 0) return layer;
  return cover(headersIn(layer, graph).filter(({ file }) => !unfit.has(file))).layer;
}

/** The fewest `#include` lines that bring in `headers`, in their order. */
export function cover(headers: Header[]): { layer: Layer; covered: Set<Header> } {
  const wanted = new Set(headers);
  const covered = new Set<Header>();
  const layer: Layer = [];
  for (const header of headers) {
    if (covered.has(header) || !header.operand) continue;
    layer.push(header.operand);
    for (const inner of reach([header], (other) => wanted.has(other))) covered.add(inner);
  }
  return { layer, covered };
}
