/** By code unit, so that no locale decides the order. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function sortedBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return [...items].sort((a, b) => compareText(key(a), key(b)));
}

/** Keeps the first of each key. */
export function uniqueBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  const first = new Map<string, T>();
  for (const item of items) {
    const identity = key(item);
    if (!first.has(identity)) first.set(identity, item);
  }
  return [...first.values()];
}

/** Keeps the first of the items that are equal as JSON. */
export function distinct<T>(items: Iterable<T>): T[] {
  return uniqueBy(items, (item) => JSON.stringify(item));
}

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

export function groupBy<T>(items: Iterable<T>, key: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) append(groups, key(item), item);
  return groups;
}
