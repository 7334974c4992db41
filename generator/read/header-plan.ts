import { isPlatformFile, type IncludePath } from "./include-path.js";
import { Scan, type IncludeLine } from "./scan.js";

/** What one precompiled header adds to the one below it: the operands of its `#include` lines. */
export type Layer = string[];

interface Header {
  file: string;
  /** How to include it from anywhere; absent if it may be meant to be read twice. */
  operand?: string;
  /** The cost of parsing it, in bytes of code. */
  weight: number;
  includes: Header[];
}

interface Source {
  file: string;
  /** All that it surely includes, in order, less what its layers hold so far. */
  pending: Header[];
}

/** The platform's headers are not followed, and most of each is shared with the others. */
const PLATFORM_HEADER_WEIGHT = 6_000;
/** What clang includes by itself before a CUDA source. */
const CUDA_PRELUDE_WEIGHT = 600_000;
/** Building a layer costs more than parsing its text once, and has a fixed cost too. */
const BUILD_FACTOR = 1.4;
const BUILD_WEIGHT = 100_000;
const EXPECTED_EDITS = 3;
/** Clang merges the name tables of a longer chain, and then writes a header that crashes it. */
const MAX_LAYERS = 4;
/** Of layers that save about as much, the one with more users leaves less to be built twice. */
const ABOUT_AS_MUCH = 0.6;
/** Clang's own limit. */
const MAX_INCLUDE_DEPTH = 200;

/**
 * Arranges the headers that `files` have in common into a tree of layers, and gives each file its
 * path from the root. A file never gets a header that it does not include itself. With `eager`,
 * the first layer is built even for one file.
 */
export function planLayers(
  files: string[],
  path: IncludePath,
  { cuda, eager }: { cuda: boolean; eager: boolean },
): Map<string, Layer[]> {
  const chains = new Map<string, Layer[]>();
  const includesOf = includeGraph(path);
  const pendingOf = (file: string): Header[] => {
    const includes = includesOf(file, path.scanner.scan(file)?.includes ?? []);
    path.scanner.forget(file);
    return [...reach(includes)];
  };

  const divide = (sources: Source[], chain: Layer[], topWeight: number): void => {
    for (const { file } of sources) chains.set(file, chain);
    const first = chain.length === 0;
    const prelude = first && cuda ? CUDA_PRELUDE_WEIGHT : 0;
    const leastUses = first && eager ? EXPECTED_EDITS : 0;
    // On a full chain, a new layer takes the top one's place and repeats its text.
    const base = chain.slice(0, MAX_LAYERS - 1);
    const repeated = chain.slice(MAX_LAYERS - 1).flat();
    const repeatedWeight = chain.length < MAX_LAYERS ? 0 : topWeight;
    const tryLayer = (group: Source[]): boolean => {
      const counts = countUses(group);
      const common = (group[0]?.pending ?? []).filter(
        (header) => counts.get(header) === group.length,
      );
      const { layer, covered } = cover(common);
      const weight = prelude + weightOf(covered);
      const cost = BUILD_WEIGHT + BUILD_FACTOR * repeatedWeight;
      if (gain(Math.max(group.length, leastUses), weight) <= cost) return false;
      const rest = group.map(({ file, pending }) => ({
        file,
        pending: pending.filter((header) => !covered.has(header)),
      }));
      divide(rest, [...base, [...repeated, ...layer]], repeatedWeight + weight);
      return true;
    };
    let left = sources;
    while (left.length > 0 && !tryLayer(left)) {
      const group = mostRewarding(left, leastUses)
        .map((header) => left.filter(({ pending }) => pending.includes(header)))
        .find(tryLayer);
      if (!group) break;
      const taken = new Set(group);
      left = left.filter((source) => !taken.has(source));
    }
  };
  divide(
    files.map((file) => ({ file, pending: pendingOf(file) })),
    [],
    0,
  );
  return chains;
}

export function textOf(layer: Layer): string {
  return layer.map((operand) => `#include ${operand}\n`).join("");
}

/** As much of a layer as can be had without the `unfit` files, which name their includers too. */
export function narrowLayer(layer: Layer, unfit: Set<string>, path: IncludePath): Layer {
  if (unfit.size === 0) return layer;
  const { includes } = new Scan(Buffer.from(textOf(layer)).toString("latin1"));
  const headers = [...reach(includeGraph(path)("/", includes))];
  return cover(headers.filter(({ file }) => !unfit.has(file))).layer;
}

function gain(uses: number, weight: number): number {
  return (uses - BUILD_FACTOR) * weight;
}

function weightOf(headers: Set<Header>): number {
  return [...headers].reduce((sum, header) => sum + header.weight, 0);
}

function countUses(sources: Source[]): Map<Header, number> {
  const counts = new Map<Header, number>();
  for (const { pending } of sources) {
    for (const header of pending) counts.set(header, (counts.get(header) ?? 0) + 1);
  }
  return counts;
}

/** The headers that save most, with all they include, when their users share a layer. */
function mostRewarding(sources: Source[], leastUses: number): Header[] {
  const counts = countUses(sources);
  const offers = [...counts].flatMap(([header, count]) => {
    const uses = Math.max(count, leastUses);
    if (!header.operand || uses < BUILD_FACTOR) return [];
    return {
      header,
      count,
      saved: gain(uses, weightOf(reach([header], (other) => counts.has(other)))),
    };
  });
  const most = offers.reduce((best, { saved }) => Math.max(best, saved), 0);
  const good = offers.filter(({ saved }) => saved > most * ABOUT_AS_MUCH);
  return good.sort((a, b) => b.count - a.count || b.saved - a.saved).map(({ header }) => header);
}

/** The fewest `#include` lines that bring in `headers`, in their order. */
function cover(headers: Header[]): { layer: Layer; covered: Set<Header> } {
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

function reach(roots: Header[], within: (header: Header) => boolean = () => true): Set<Header> {
  const seen = new Set<Header>();
  const stack = roots.toReversed();
  for (let header = stack.pop(); header; header = stack.pop()) {
    if (seen.has(header) || !within(header)) continue;
    seen.add(header);
    stack.push(...header.includes.toReversed());
  }
  return seen;
}

/** Gives the headers that a file's lines include under no condition, each linked to its own. */
function includeGraph(path: IncludePath): (includer: string, lines: IncludeLine[]) => Header[] {
  const headers = new Map<string, Header>();
  const follow = (includer: string, lines: IncludeLine[], depth = 0): Header[] =>
    lines.flatMap((line) => {
      const file = !line.conditional && depth < MAX_INCLUDE_DEPTH && path.find(line, includer);
      if (!file) return [];
      const known = headers.get(file);
      if (known) return known;
      // By its name where possible, so that a system header stays one.
      const operand = path.find(line) === file ? `<${line.name}>` : `"${file}"`;
      const header: Header = { file, operand, weight: PLATFORM_HEADER_WEIGHT, includes: [] };
      headers.set(file, header);
      if (!isPlatformFile(file, path.system)) {
        const scan = path.scanner.scan(file);
        if (!scan?.guarded) header.operand = undefined;
        header.weight = scan?.codeBytes ?? 0;
        header.includes = follow(file, scan?.includes ?? [], depth + 1);
      }
      return header;
    });
  return follow;
}
