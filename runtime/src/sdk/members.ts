// The small pieces from which an SDK builds its namespaces.

/** Makes a function or a class a namespace too. Members win over `name`, `length` and `async`. */
export function withMembers<T extends object, M extends object>(owner: T, members: M): T & M {
  return Object.defineProperties(owner, Object.getOwnPropertyDescriptors(members)) as T & M;
}

/** What TypeScript makes of an `enum`: values by name, and names by value. */
export function enumeration<E extends Readonly<Record<string, number | bigint>>>(
  enumerators: E,
): E {
  const entries = Object.entries(enumerators);
  return Object.fromEntries([
    ...entries.map(([name, value]) => [String(value), name]),
    ...entries,
  ]) as E;
}
