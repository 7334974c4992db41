// Moves a container's elements through the stack, a chunk at a time.
import { native } from "../../core/addon.js";
import { Mismatch, reject } from "../../core/errors.js";
import { CELL, CHUNK_CELLS, putCell, reserve, Tag, TOP, words } from "../../core/frame.js";
import type { ClassRegistry, Codec, Encoding } from "../codec.js";

const DEEPEST = 256;
const MOST_ELEMENTS = 2 ** 26;

/** How a container's cells relate to its types and to the path in a message. */
export interface Layout {
  codecAt(index: number): Codec;
  pathAt(index: number, elements: ArrayLike<unknown>): string;
}

export function countElements(call: Encoding, count: number): void {
  // Written so that a proxy's NaN or negative length fails too.
  if (!(count >>> 0 === count && (call.elements += count) <= MOST_ELEMENTS)) {
    reject(`at most ${MOST_ELEMENTS} elements in all`, "more", RangeError);
  }
}

export function writeElements(
  tag: Tag,
  layout: Layout,
  elements: ArrayLike<unknown>,
  count: number,
  cell: number,
  call: Encoding,
): void {
  if (++call.depth > DEEPEST) {
    reject(`nested at most ${DEEPEST} deep`, "a deeper or a cyclic value", RangeError);
  }
  countElements(call, count);
  const chunk = reserve(Math.min(count, CHUNK_CELLS));
  let index = 0;
  try {
    for (; index < count; index++) {
      const place = index % CHUNK_CELLS;
      const codec = layout.codecAt(index);
      const element = elements[index];
      if (typeof element === "number" && (element | 0) === element && codec.takesEveryInt32) {
        putCell(chunk + CELL * place, Tag.Int, element, element >> 31);
      } else {
        codec.write(element, chunk + CELL * place, call);
      }
      if (place === CHUNK_CELLS - 1) native.spill(chunk);
    }
  } catch (error) {
    if (Mismatch.is(error)) error.path = layout.pathAt(index, elements) + error.path;
    throw error;
  }
  native.putContainer(cell, tag, chunk, count);
  words[TOP] = chunk;
  call.depth--;
}

export function readElements(
  layout: Pick<Layout, "codecAt">,
  container: number,
  registry: ClassRegistry,
): unknown[] {
  // The addon turns a map's cell into an array's, and a variant may have to read it again.
  const cell = reserve(1);
  words.copyWithin(cell, container, container + CELL);
  const chunk = reserve(CHUNK_CELLS);
  const count = native.getChunk(cell, 0, chunk);
  words[TOP] = chunk + CELL * Math.min(count, CHUNK_CELLS);
  const elements: unknown[] = [];
  for (let index = 0; index < count; index++) {
    const place = index % CHUNK_CELLS;
    if (place === 0 && index > 0) native.getChunk(cell, index, chunk);
    elements.push(layout.codecAt(index).read(chunk + CELL * place, registry));
  }
  words[TOP] = cell;
  return elements;
}
