import { reach, weightOf, type Header } from "../includes/include-graph.js";
import { cover } from "./layer.js";

export interface Source {
  file: string;
  /** All that it surely includes, in order. */
  headers: Set<Header>;
}

/** Sources that have headers in common. A subgroup has fewer sources and more headers. */
export interface Group {
  /** In the order of one of its sources. */
  headers: Set<Header>;
  weight: number;
  subgroups: Group[];
  /** The sources that are in no subgroup. */
  files: string[];
}

/**
 * Of headers that save at least this share of the most, the one with most users makes the next
 * subgroup, since that leaves less to be built twice. No one share suits every codebase.
 */
const SHARES = [0.3, 0.6, 0.9];
/** A subgroup that saves fewer bytes than this is not worth weighing. */
const LEAST_SAVING = 20_000;
/** Choosing layers takes time by the square of the depth. */
const MAX_DEPTH = 32;

/** A few ways to sort sources into a tree of groups. */
export function groupings(sources: Source[]): Group[] {
  return SHARES.map((share) => group(sources, share, new Set(), 0));
}

/** `outer` are the headers of the group around the sources. */
function group(sources: Source[], share: number, outer: Set<Header>, depth: number): Group {
  const uses = new Map<Header, number>();
  for (const source of sources) countUses(uses, source, 1);
  const inOrder = [...(sources[0]?.headers ?? [])];
  const { covered } = cover(inOrder.filter((header) => uses.get(header) === sources.length));
  const headers = new Set(inOrder.filter((header) => covered.has(header) || outer.has(header)));

  const subgroups: Group[] = [];
  let left = sources;
  while (depth < MAX_DEPTH) {
    const header = mostRewarding(uses, headers, share);
    if (!header) break;
    const users = left.filter((source) => source.headers.has(header));
    left = left.filter((source) => !source.headers.has(header));
    for (const source of users) countUses(uses, source, -1);
    subgroups.push(group(users, share, headers, depth + 1));
  }
  return { headers, weight: weightOf(headers), subgroups, files: left.map(({ file }) => file) };
}

function countUses(uses: Map<Header, number>, { headers }: Source, change: number): void {
  for (const header of headers) uses.set(header, (uses.get(header) ?? 0) + change);
}

/** The header that saves most, with all that it includes, when its users parse it only once. */
function mostRewarding(
  uses: Map<Header, number>,
  taken: Set<Header>,
  share: number,
): Header | undefined {
  const isFree = (header: Header): boolean => !taken.has(header);
  const offers = [...uses]
    .filter(([header, count]) => count > 1 && header.operand && isFree(header))
    .map(([header, count]) => {
      const saving = (count - 1) * weightOf(reach([header], isFree));
      return { header, count, saving };
    });
  const most = offers.reduce((best, { saving }) => Math.max(best, saving), 0);
  const good = offers.filter(({ saving }) => saving > Math.max(most * share, LEAST_SAVING));
  return good.sort((a, b) => b.count - a.count || b.saving - a.saving)[0]?.header;
}
