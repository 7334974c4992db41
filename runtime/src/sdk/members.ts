// The small pieces from which an SDK builds its namespaces.
import { checking, rejectValue } from "../core/errors.js";
import type { MethodDescription } from "../objects/description.js";
import { functionOfModule, Module } from "../objects/module.js";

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

/** Gives a function that types the functions of a module. */
export function moduleView<V = object>(
  kind: string,
  describe: () => readonly MethodDescription[],
): (module: Module) => V {
  return (module) => {
    checking(
      kind,
      "parameter module",
      () => module instanceof Module || rejectValue("a Module", module),
    );
    const view = {};
    for (const { name, as, signature } of describe()) {
      let bound: unknown;
      const get = (): unknown => (bound ??= functionOfModule(module, name, signature, { kind }));
      Object.defineProperty(view, as, { enumerable: true, get });
    }
    return view as V;
  };
}
