import type { IncludeGraph } from "../includes/include-graph.js";
import { Chooser, MAX_LAYERS, type Chain } from "./chooser.js";
import { groupings, type Group } from "./groups.js";
import { cover, headersIn, type Layer } from "./layer.js";

export interface ArrangeOptions {
  cuda: boolean;
  /** The files will be edited and parsed again, so that a layer pays even for one. */
  eager?: boolean;
  /** Layers that exist already, and that every file is to stand on. They leave room for more. */
  foundation?: Layer[];
}

/** What clang includes by itself before a CUDA source, in bytes of code. */
const CUDA_PRELUDE_WEIGHT = 600_000;
const EXPECTED_EDITS = 3;

/**
 * Arranges the headers that `files` have in common into a tree of layers, and gives each file its
 * path from the root. A file never gets a header that it does not include itself.
 */
export function arrangeLayers(
  files: string[],
  graph: IncludeGraph,
  { cuda, eager = false, foundation = [] }: ArrangeOptions,
): Map<string, Layer[]> {
  const given = new Set(headersIn(foundation.flat(), graph));
  const sources = files.map((file) => ({
    file,
    headers: new Set(graph.headersOf(file).filter((header) => !given.has(header))),
  }));
  const chooser = new Chooser({
    room: MAX_LAYERS - foundation.length,
    prelude: cuda && foundation.length === 0 ? CUDA_PRELUDE_WEIGHT : 0,
    parses: eager ? Math.max(EXPECTED_EDITS / files.length, 1) : 1,
  });

  const plan = new Map<string, Layer[]>();
  const place = (group: Group, chain: Chain, layers: Layer[]): void => {
    if (chooser.deservesLayer(group, chain)) {
      const base = chooser.baseFor(chain);
      const added = [...group.headers].filter((header) => !base.at(-1)?.headers.has(header));
      chain = [...base, group];
      layers = [...chooser.baseFor(layers), cover(added).layer];
    }
    for (const file of group.files) plan.set(file, [...foundation, ...layers]);
    for (const subgroup of group.subgroups) place(subgroup, chain, layers);
  };
  place(chooser.best(groupings(sources)), [], []);
  return plan;
}
