import { append } from "../../../model/collections.js";
import { placeKey } from "../../../model/diagnostic.js";
import { notAtLoad } from "./unbindable.js";
import { registeredName, type Helper, type Registration, type UnitFacts } from "./unit-facts.js";

/**
 * Follows calls across files. Gives what is registered at load, then what is registered when a
 * function of the SDK is called, then a report of each registration that nothing known runs.
 */
export function followCalls(units: UnitFacts[]): Registration[] {
  const helpers = new Map<string, Helper[]>();
  for (const helper of units.flatMap((unit) => unit.helpers)) append(helpers, helper.id, helper);

  const atLoad = closure(
    units.flatMap((unit) => unit.calls),
    (id) => helpers.get(id)?.flatMap(({ calls }) => calls) ?? [],
  );
  const loaded = [
    ...units.flatMap((unit) => unit.registrations),
    ...[...atLoad].flatMap((id) => helpers.get(id) ?? []).flatMap((each) => each.registrations),
  ];
  const others = [...helpers.values()]
    .flat()
    .filter(({ id, registrations }) => registrations.length > 0 && !atLoad.has(id));
  if (others.length === 0) return loaded;

  const known = [...loaded, ...registeredOnCall(loaded, others, [...helpers.values()].flat())];
  const reached = new Set(known.map(({ location }) => placeKey(location)));
  const described = new Set(known.flatMap((each) => (each.kind === "class" ? each.typeKey : [])));
  const idle = others
    .filter(({ isReported }) => isReported)
    .flatMap(({ name, registrations }) =>
      registrations
        .filter((each) => !reached.has(placeKey(each.location)))
        .filter((each) => each.kind !== "class" || !described.has(each.typeKey))
        .flatMap((each) => notAtLoad(each, `${name}()`)),
    );
  return [...known, ...idle];
}

/** Searches from the few functions that register back to their callers. */
function registeredOnCall(
  loaded: Registration[],
  waiting: Helper[],
  all: Helper[],
): Registration[] {
  const callers = new Map<string, string[]>();
  for (const { id, calls } of all) for (const callee of calls) append(callers, callee, id);
  const leadingTo = new Map(
    waiting.map((helper) => [helper, closure([helper.id], (id) => callers.get(id) ?? [])]),
  );

  const setUpFunctions = new Map<Helper, string[]>();
  const callable = new Set(loaded);
  // A set's iterator also visits what is added meanwhile: a late function may register more.
  for (const registration of callable) {
    if (!("callable" in registration)) continue;
    for (const [helper, ids] of leadingTo) {
      if (!ids.has(registration.callable.id ?? "")) continue;
      append(setUpFunctions, helper, registeredName(registration));
      helper.registrations.forEach((late) => callable.add(late));
    }
  }
  return [...setUpFunctions].flatMap(([{ registrations }, registeredBy]) =>
    registrations.map((registration) => ({ ...registration, registeredBy })),
  );
}

function closure(start: string[], next: (id: string) => string[]): Set<string> {
  const reached = new Set(start);
  for (const id of reached) next(id).forEach((other) => reached.add(other));
  return reached;
}

/** The set-up functions of several registrations of one thing; none if one of them is at load. */
export function joinSetUpFunctions(group: { registeredBy?: string[] }[]): string[] | undefined {
  if (!group.every(({ registeredBy }) => registeredBy)) return undefined;
  return [...new Set(group.flatMap(({ registeredBy = [] }) => registeredBy))].sort();
}
