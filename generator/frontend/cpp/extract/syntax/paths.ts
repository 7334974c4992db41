import type { Cursor } from "../../clang/index.js";

/** A node with the way to it, since libclang's cursors do not know their parents. */
export interface Path {
  node: Cursor;
  up?: Path;
}

/** Every node from `root` down, in source order. `enter` may leave out what lies below one. */
export function* pathsBelow(root: Cursor, enter?: (node: Cursor) => boolean): Generator<Path> {
  const pending: Path[] = [{ node: root }];
  for (let path = pending.pop(); path; path = pending.pop()) {
    yield path;
    if (enter?.(path.node) === false) continue;
    for (const node of path.node.children.toReversed()) pending.push({ node, up: path });
  }
}
