// The small pieces from which an SDK builds its namespaces.
import { sharedRealm } from "../builtins.js";
import { ownedFunction } from "../call/binding.js";
import { describeValue, FfiError } from "../errors.js";
import type { MethodDescription } from "../objects/description.js";
import { findFunction, Module } from "../objects/module.js";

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
    if (!(module instanceof Module)) {
      throw new TypeError(
        `${kind}: parameter module must be a Module, got ${describeValue(module)}`,
      );
    }
    const view = {};
    for (const { name, as, signature } of describe()) {
      let bound: unknown;
      const bind = (): unknown => {
        const handle = findFunction(module, name, false);
        if (!handle)
          throw new FfiError(
            "AttributeError",
            `The ${module.kind} module has no function ${name}, as a ${kind} would.`,
          );
        return ownedFunction({ label: `${kind}.${name}`, signature, handle, realm: sharedRealm });
      };
      Object.defineProperty(view, as, { enumerable: true, get: () => (bound ??= bind()) });
    }
    return view as V;
  };
}
