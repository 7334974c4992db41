import { isPlatformFile, type IncludePath } from "./include-path.js";
import type { IncludeLine } from "./scan.js";

export interface Header {
  file: string;
  /** How to include it from anywhere; absent if it may be meant to be read twice. */
  operand?: string;
  /** The cost of parsing it, in bytes of code. */
  weight: number;
  includes: Header[];
}

/** The platform's headers are not followed, and most of each is shared with the others. */
const PLATFORM_HEADER_WEIGHT = 6_000;
/** Clang's own limit. */
const MAX_INCLUDE_DEPTH = 200;

/** What files include under no condition, as far as a scan can tell. */
export class IncludeGraph {
  readonly #headers = new Map<string, Header>();
  readonly #sources = new Map<string, Header[]>();

  constructor(readonly path: IncludePath) {}

  /** All that a source includes, directly or not, in the order of its `#include` lines. */
  headersOf(source: string): Header[] {
    const { scanner } = this.path;
    let headers = this.#sources.get(source);
    if (!headers) {
      headers = this.headersOfLines(scanner.scan(source)?.includes ?? [], source);
      this.#sources.set(source, headers);
      scanner.forget(source);
    }
    return headers;
  }

  headersOfLines(lines: IncludeLine[], includer?: string): Header[] {
    return [...reach(this.#follow(lines, includer, 0))];
  }

  #follow(lines: IncludeLine[], includer: string | undefined, depth: number): Header[] {
    if (depth === MAX_INCLUDE_DEPTH) return [];
    return lines.flatMap((line) => {
      const file = !line.conditional && this.path.find(line, includer);
      return file ? (this.#headers.get(file) ?? this.#add(file, line, depth)) : [];
    });
  }

  #add(file: string, line: IncludeLine, depth: number): Header {
    // By its name where possible, so that a system header stays one.
    const operand = this.path.find(line) === file ? `<${line.name}>` : `"${file}"`;
    const header: Header = { file, operand, weight: PLATFORM_HEADER_WEIGHT, includes: [] };
    this.#headers.set(file, header);
    if (!isPlatformFile(file, this.path.system)) {
      const scan = this.path.scanner.scan(file);
      if (!scan?.guarded) header.operand = undefined;
      header.weight = scan?.codeBytes ?? 0;
      header.includes = this.#follow(scan?.includes ?? [], file, depth + 1);
    }
    return header;
  }
}

/** The roots and all that they include, each before its includes, without leaving `within`. */
export function reach(
  roots: Header[],
  within: (header: Header) => boolean = () => true,
): Set<Header> {
  const seen = new Set<Header>();
  const stack = roots.toReversed();
  for (let header = stack.pop(); header; header = stack.pop()) {
    if (seen.has(header) || !within(header)) continue;
    seen.add(header);
    stack.push(...header.includes.toReversed());
  }
  return seen;
}

export function weightOf(headers: Iterable<Header>): number {
  let weight = 0;
  for (const header of headers) weight += header.weight;
  return weight;
}
