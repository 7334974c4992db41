import { distinct, groupBy, sortedBy, uniqueBy } from "../../../model/collections.js";
import { hasErrors, placeKey, type Diagnostic } from "../../../model/diagnostic.js";
import type { Bindings, FunctionModel, ModuleModel } from "../../../model/model.js";
import { reportUnbound } from "./unbindable.js";
import { linkBodies, typesOf } from "./link-bodies.js";
import { followCalls, joinSetUpFunctions } from "./link-calls.js";
import { completeCallable, type Definitions } from "./link-callable.js";
import { assembleClasses, keepMentioned, withoutHiddenMembers } from "./link-classes.js";
import { mergeEnums } from "./link-enums.js";
import type { AmbiguousName, Registration, UnitFacts } from "./unit-facts.js";

export interface Linked {
  bindings: Bindings;
  diagnostics: Diagnostic[];
  findings: AmbiguousName[];
}

type Of<Kind> = Extract<Registration, { kind: Kind }>;

/** Joins the facts of a library's files. The order in which they come makes no difference. */
export function linkUnits(given: UnitFacts[]): Linked {
  const units = sortedBy(given, ({ file }) => file);
  const definitions = new Map(units.flatMap((unit) => Object.entries(unit.definitions)).reverse());
  const { registrations: seen, diagnostics } = linkBodies(followCalls(units), units, definitions);
  // Code in a header is seen once by each file that reaches it.
  const sightings = groupBy(seen, (each) => JSON.stringify(identityOf(each)));
  const registrations = withoutHiddenMembers(
    [...sightings.values()].flatMap((group) =>
      group.slice(0, 1).map((first) => ({ ...first, registeredBy: joinSetUpFunctions(group) })),
    ),
  );
  const of = <Kind extends Registration["kind"]>(kind: Kind): Of<Kind>[] =>
    registrations.filter((registration): registration is Of<Kind> => registration.kind === kind);

  const compiler = units.flatMap((unit) => unit.diagnostics);
  // A compiler error is the cause; also listing each registration that it broke would bury it.
  const explained = hasErrors(compiler);
  const problems = of("unbound").filter(
    (u) => !explained || u.problem.code !== "broken-registration",
  );
  diagnostics.push(...compiler, ...problems.map(reportUnbound));
  const docs = new Map(of("symbol-doc").map(({ name, doc }) => [name, doc]));
  const functions = of("function").map((registration): FunctionModel => {
    const { name, linkage, callable, location, registeredBy } = registration;
    const docString = linkage === "symbol" ? docs.get(name) : callable.docString;
    return {
      name,
      linkage,
      registeredBy,
      ...completeCallable({ ...callable, docString }, location, definitions),
    };
  });
  const classes = assembleClasses(
    units.flatMap((u) => u.classes),
    registrations,
    definitions,
  );
  diagnostics.push(...reportRepeatedClasses(of("class")));

  const bindings = keepMentioned({
    functions: dropRepeats(functions, ({ name, linkage }) => `${name}\0${linkage}`, diagnostics),
    classes: [...classes.values()],
    enums: units.flatMap((unit) => unit.enums),
    modules: assembleModules(of("module-function"), definitions),
    unbound: sortedBy(
      of("unbound"),
      ({ name = "", location }) => `${name}\0${placeKey(location)}`,
    ).map(({ name, problem, location }) => ({ name, reason: problem.message, location })),
  });
  const linked = {
    bindings: mergeEnums(bindings, diagnostics),
    diagnostics: inSourceOrder(diagnostics),
    findings: inSourceOrder(units.flatMap((unit) => unit.findings)),
  };
  // The model is plain JSON: no `undefined` members, and nothing shared with the units.
  return JSON.parse(JSON.stringify(linked)) as Linked;
}

function identityOf(registration: Registration): unknown[] {
  const { kind, location } = registration;
  return [
    kind,
    location,
    "typeKey" in registration && registration.typeKey,
    "module" in registration && registration.module.kind,
    "name" in registration && registration.name,
    "field" in registration && registration.field.name,
    "callable" in registration && typesOf(registration.callable),
  ];
}

/** Two registrations with one signature share a binding. Different signatures are an error. */
function dropRepeats(
  functions: FunctionModel[],
  key: (model: FunctionModel) => string,
  diagnostics: Diagnostic[],
): FunctionModel[] {
  const ordered = sortedBy(functions, (model) =>
    [key(model), model.registeredBy ? "late" : "", placeKey(model.location)].join("\0"),
  );
  return [...groupBy(ordered, key).values()].flatMap(([first, ...repeats]) => {
    if (!first) return [];
    for (const repeat of repeats) {
      diagnostics.push(reportRepeat(first.name, first, repeat, typesOf(first) === typesOf(repeat)));
    }
    return { ...first, registeredBy: joinSetUpFunctions([first, ...repeats]) };
  });
}

function reportRepeatedClasses(classes: Of<"class">[]): Diagnostic[] {
  return [...groupBy(classes, ({ typeKey }) => typeKey)].flatMap(
    ([typeKey, [first, ...repeats]]) =>
      first ? repeats.map((repeat) => reportRepeat(typeKey, first, repeat, true)) : [],
  );
}

type Placed = Pick<Registration, "location">;

function reportRepeat(name: string, first: Placed, repeat: Placed, agree: boolean): Diagnostic {
  return {
    severity: agree ? "warning" : "error",
    code: "duplicate-name",
    message: `"${name}" is registered twice${agree ? "" : ", with different signatures"}`,
    location: repeat.location,
    subject: name,
    remedy: "Rename one of them, or list sources that build different libraries separately.",
    notes: [{ message: "it is also registered here", location: first.location }],
  };
}

function assembleModules(
  entries: Of<"module-function">[],
  definitions: Definitions,
): ModuleModel[] {
  const groups = sortedBy(
    groupBy(entries, ({ module }) => module.kind),
    ([kind]) => kind,
  );
  return groups.map(([kind, group]) => {
    const functions = [...groupBy(group, ({ name }) => name)].flatMap(([name, answers]) => {
      const callables = answers.map((a) => completeCallable(a.callable, a.location, definitions));
      const [first, rival] = uniqueBy(callables, typesOf);
      if (!first) return [];
      // Which of them a module gives is decided at run time.
      return rival
        ? { name, signature: "packed" as const, location: first.location }
        : { name, ...first };
    });
    return { kind, ...group[0]?.module, functions: sortedBy(functions, ({ name }) => name) };
  });
}

function inSourceOrder<T extends Placed>(items: T[]): T[] {
  return sortedBy(distinct(items), ({ location }) => placeKey(location));
}
