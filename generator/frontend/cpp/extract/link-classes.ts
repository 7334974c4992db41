import { sortedBy } from "../../../model/collections.js";
import type { Bindings, Callable, ClassModel } from "../../../model/model.js";
import { CONSTRUCTOR_NAME } from "../../../model/model.js";
import { partsOf, type FfiType } from "../../../model/types.js";
import { Unbindable } from "./unbindable.js";
import { completeCallable, documentation, type Definitions } from "./link-callable.js";
import { joinSetUpFunctions } from "./link-calls.js";
import type { ClassFacts, Registration } from "./unit-facts.js";

/** The global function that `ObjectDef` calls, if it exists, to generate a constructor. */
const CONSTRUCTOR_MAKER = "ffi._RegisterFFIInit";

/** A method is looked up by name, so without a dispatcher only the first of a name can be called. */
export function withoutHiddenMembers(registrations: Registration[]): Registration[] {
  const taken = new Set<string>();
  return registrations.map((member) => {
    if (member.kind !== "method" && member.kind !== "constructor") return member;
    const name = `${member.typeKey}.${member.kind === "method" ? member.name : CONSTRUCTOR_NAME}`;
    const isHidden = taken.has(name) && !member.overloads;
    taken.add(name);
    if (!isHidden) return member;
    const problem = new Unbindable("hidden-member", "an earlier member of that name hides it");
    return problem.toRegistration(name, member.location);
  });
}

/** Every class that any unit has met, with the members that were registered for it. */
export function assembleClasses(
  facts: ClassFacts[],
  registrations: Registration[],
  definitions: Definitions,
): Map<string, ClassModel> {
  const classes = new Map<string, ClassModel>();
  for (const { typeKey, parent, ...declared } of facts) {
    const members = { fields: [], methods: [], constructors: [], entries: [] };
    const blank = { reflected: false, fieldConstructor: false, ...members };
    if (!classes.has(typeKey)) classes.set(typeKey, { typeKey, parent, ...declared, ...blank });
  }
  for (const registration of registrations) {
    const owner = "typeKey" in registration ? classes.get(registration.typeKey) : undefined;
    if (!owner) continue;
    const { location } = registration;
    switch (registration.kind) {
      case "class":
        owner.registeredBy = joinSetUpFunctions([
          registration,
          ...(owner.reflected ? [owner] : []),
        ]);
        owner.reflected = true;
        owner.location ??= location;
        owner.doc = documentation(registration.doc, owner.doc);
        owner.fieldConstructor = registration.fieldConstructor;
        break;
      case "field":
        owner.fields.push(registration.field);
        break;
      case "method": {
        const callable = completeCallable(registration.callable, location, definitions);
        owner.methods.push({ name: registration.name, static: registration.static, ...callable });
        break;
      }
      case "constructor":
        owner.constructors.push(completeCallable(registration.callable, location, definitions));
        break;
      case "entry":
        owner.entries.push(registration.name);
        break;
    }
  }
  // The library that registers the maker cannot count on it while its own initialisers run.
  const hasMaker = !registrations.some((each) => "name" in each && each.name === CONSTRUCTOR_MAKER);
  for (const model of classes.values()) {
    // An explicit constructor takes the place of the generated one.
    model.fieldConstructor &&= hasMaker && model.constructors.length === 0;
  }
  return classes;
}

/** Keeps the classes that are registered or mentioned, their ancestors, and the enums mentioned. */
export function keepMentioned(bindings: Bindings): Bindings {
  const byKey = new Map(bindings.classes.map((model) => [model.typeKey, model]));
  const keys = new Set<string>();
  const enums = new Set<string>();

  function mention(type: FfiType): void {
    if (type.kind === "object") keys.add(type.typeKey);
    if (type.kind === "enum") enums.add(type.name);
    partsOf(type).forEach(mention);
  }
  function mentionIn({ signature }: Callable): void {
    if (signature === "packed") return;
    [signature.result, ...signature.parameters.map(({ type }) => type)].forEach(mention);
  }

  [...bindings.functions, ...bindings.modules.flatMap((m) => m.functions)].forEach(mentionIn);
  for (const model of bindings.classes) {
    if (model.reflected || model.entries.length > 0) keys.add(model.typeKey);
    model.fields.forEach(({ type }) => mention(type));
    [...model.methods, ...model.constructors].forEach(mentionIn);
  }
  // A set's iterator also visits what is added meanwhile, so this reaches every ancestor.
  for (const key of keys) keys.add(byKey.get(key)?.parent ?? key);
  return {
    ...bindings,
    classes: sortedBy(
      [...keys].flatMap((key) => byKey.get(key) ?? []),
      ({ typeKey }) => typeKey,
    ),
    enums: bindings.enums.filter(({ name }) => enums.has(name)),
  };
}
