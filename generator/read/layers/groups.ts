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

/** Of headers that save about as much, the one with more users leaves less to be built twice. */
const ABOUT_AS_MUCH = 0.6;
/** A subgroup that saves fewer bytes than this is not worth weighing. */
const LEAST_SAVING = 20_000;
/** Choosing layers takes time by the square of the depth. */
const MAX_DEPTH = 32;

/** Sorts sources into a tree of groups. `outer` are the headers of the group around them. */
export function groupSources(sources: Source[], outer = new Set<Header>(), depth = 0): Group {
  const uses = new Map<Header, number>();
  for (const source of sources) countUses(uses, source, 1);
  const inOrder = [...(sources[0]?.headers ?? [])];
  const { covered } = cover(inOrder.filter((header) => uses.get(header) === sources.length));
  const headers = new Set(inOrder.filter((header) => covered.has(header) || outer.has(header)));

  const subgroups: Group[] = [];
  let left = sources;
  while (depth < MAX_DEPTH) {
    const header = mostRewarding(uses, headers);
    if (!header) break;
    const users = left.filter((source) => source.headers.has(header));
    left = left.filter((source) => !source.headers.has(header));
    for (const source of users) countUses(uses, source, -1);
    subgroups.push(groupSources(users, headers, depth + 1));
  }
  return { headers, weight: weightOf(headers), subgroups, files: left.map(({ file }) => file) };
}

function countUses(uses: Map<Header, number>, { headers }: Source, change: number): void {
  for (const header of headers) uses.set(header, (uses.get(header) ?? 0) + change);
}

/** The header that saves most, with all that it includes, when its users parse it only once. */
function mostRewarding(uses: Map<Header, number>, taken: Set<Header>): Header | undefined {
  const isFree = (header: Header): boolean => !taken.has(header);
  const offers = [...uses]
    .filter(([header, count]) => count > 1 && header.operand && isFree(header))
    .map(([header, count]) => {
      const saving = (count - 1) * weightOf(reach([header], isFree));
      return { header, count, saving };
    });
  const most = offers.reduce((best, { saving }) => Math.max(best, saving), 0);
  const good = offers.filter(({ saving }) => saving > Math.max(most * ABOUT_AS_MUCH, LEAST_SAVING));
  return good.sort((a, b) => b.count - a.count || b.saving - a.saving)[0]?.header;
}
