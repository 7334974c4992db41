import type { Callable, Declared, Parameter } from "../../model/model.js";
import type { FfiType } from "../../model/types.js";
import {
  ancestorsOf,
  constructorFields,
  staticNames,
  subclassesOf,
  type ClassPlan,
  type FieldPlan,
} from "../plan/classes.js";
import type { MethodGroup } from "../plan/members.js";
import { isCallableByName, isOmittable } from "../plan/parameters.js";
import type { SdkPlan } from "../plan/plan.js";
import { markdownCode } from "../text/escape.js";
import { memberName } from "../text/identifiers.js";
import { call, flatten, type Code } from "../text/layout.js";
import { Relations } from "./relations.js";
import { asParameter, fieldConstructorLists, parameterList, signatureOf } from "./signatures.js";
import type { Scope } from "./symbols.js";
import { commentOf, registrationNotes, type Comment } from "./tsdoc.js";
import { typeCode } from "./types.js";

/** One declaration in the body of a class or an interface: `${before}${name}${after}`. */
export interface Member {
  before: string;
  name: string;
  after: Code;
  comment: Comment;
  source: Declared;
}

export function classComment({ model }: ClassPlan): Comment {
  const cppName = model.cppName ? `, ${markdownCode(model.cppName)} in C++` : "";
  const opaque = model.reflected ? "" : " No `ObjectDef` in the sources describes its members.";
  return {
    doc: model.doc,
    notes: [
      `Type key ${markdownCode(model.typeKey)}${cppName}.${opaque}`,
      ...registrationNotes(model),
    ],
  };
}

/**
 * TypeScript wants the statics of a subclass to fit those of its base, and C++ does not. Where a
 * name recurs, the class takes only the instance side from its base, through an interface.
 */
export function hidesStatics(plan: ClassPlan): boolean {
  const own = staticNames(plan);
  return ancestorsOf(plan).some((base) => staticNames(base).some((name) => own.includes(name)));
}

/** A class that hides statics declares again those that it inherits and does not hide. */
export function declaredStatics(plan: ClassPlan): MethodGroup[] {
  if (!hidesStatics(plan)) return plan.statics;
  const hidden = new Set<string>();
  return [plan, ...ancestorsOf(plan)].flatMap((each) => {
    const visible = each.statics.filter(({ name }) => !hidden.has(name));
    for (const name of staticNames(each)) hidden.add(name);
    return visible;
  });
}

/** Each member in its plainest form, for a reference: no calls by name, no asynchronous forms. */
export function classMembers(plan: ClassPlan, scope: Scope): Member[] {
  const constructors = plan.model.constructors.map((source) => ({
    before: "",
    name: "constructor",
    after: parameterList(source, scope, new Relations([], scope)),
    comment: commentOf(source),
    source,
  }));
  return [
    ...constructors,
    ...fieldConstructors(plan, scope),
    ...declaredStatics(plan).flatMap((group) => methodMembers("static ", group, scope)),
    ...properties(plan, scope),
    ...declaredMethods(plan).flatMap((group) => methodMembers("", group, scope)),
  ];
}

export function methodMembers(before: string, group: MethodGroup, scope: Scope): Member[] {
  return group.overloads.map((source) => ({
    before,
    name: methodName(group),
    after: signatureOf(source, scope),
    comment: commentOf(source),
    source,
  }));
}

/** In an interface, a bare `new(...)` would declare a constructor. */
export function methodName({ name }: MethodGroup): string {
  return name === "new" ? '"new"' : memberName(name);
}

/** A reflected enum's entries, and the fields. */
export function properties(plan: ClassPlan, scope: Scope): Member[] {
  const entries = plan.entries.map(({ name }) => ({
    before: "static readonly ",
    name: memberName(name),
    after: [": ", scope.declared(plan.node)],
    comment: {},
    source: plan.model,
  }));
  return [...entries, ...plan.fields.flatMap((field) => fieldMembers(field, plan, scope))];
}

/** The constructor that is made from the fields, or a protected one for a class that has none. */
export function fieldConstructors(plan: ClassPlan, scope: Scope): Member[] {
  const { model } = plan;
  const basics = { before: "", name: "constructor", comment: {}, source: model };
  if (!model.fieldConstructor) {
    return model.constructors.length > 0 ? [] : [{ ...basics, before: "protected ", after: "()" }];
  }
  const parameters = constructorFields(plan).positional.map(asParameter);
  return fieldConstructorLists(plan, scope).map((after, index) => ({
    ...basics,
    after,
    comment: index === 0 ? { parameters } : {},
  }));
}

export function declaredMethods(plan: ClassPlan): MethodGroup[] {
  return plan.methods.map((group) => withInherited(group, plan));
}

/** A redeclared method keeps the ancestors' signatures too, so the subclass stays a subtype. */
function withInherited(group: MethodGroup, plan: ClassPlan): MethodGroup {
  const typeFacts = (parameter: Parameter): unknown[] => {
    // With several required parameters, their names are part of the type.
    const { name, type, contract } = parameter;
    return [type, contract, isOmittable(parameter), group.overloads.some(isCallableByName) && name];
  };
  const shape = ({ signature }: Callable): string =>
    JSON.stringify(
      signature === "packed" ? signature : [signature.result, signature.parameters.map(typeFacts)],
    );
  const overloads = [...group.overloads];
  for (const { methods } of ancestorsOf(plan)) {
    for (const inherited of methods.find(({ name }) => name === group.name)?.overloads ?? []) {
      if (!overloads.some((own) => shape(own) === shape(inherited))) overloads.push(inherited);
    }
  }
  return { ...group, overloads };
}

function fieldMembers(field: FieldPlan, plan: ClassPlan, scope: Scope): Member[] {
  const { type, writable } = field.model;
  const namesakes = (classes: ClassPlan[]): FieldPlan[] =>
    classes.flatMap(({ fields }) => fields.filter(({ name }) => name === field.name));
  const below = namesakes(subclassesOf(plan));
  // An instance of a subclass answers with its own field, whatever type it is seen through.
  const others = below
    .map(({ model }) => model.type)
    .filter((other) => !isSubclassType(other, type, scope.plan));
  const given = typeCode({ kind: "variant", options: [type, ...others] }, "out", scope);
  const taken = typeCode(type, "in", scope);

  const member = (before: string, after: Code, comment: Comment): Member => ({
    before,
    name: memberName(field.name),
    after,
    comment,
    source: field.model,
  });
  // TypeScript lets no accessor override a property, nor a property an accessor.
  const redeclared = below.length > 0 || namesakes(ancestorsOf(plan)).length > 0;
  if (!redeclared && (!writable || flatten(given) === flatten(taken))) {
    return [member(writable ? "" : "readonly ", [": ", given], field.model)];
  }
  const getter = member("get ", ["(): ", given], field.model);
  return writable ? [getter, member("set ", call("", ["value: ", taken]), {})] : [getter];
}

function isSubclassType(type: FfiType, base: FfiType, { classes }: SdkPlan): boolean {
  if (type.kind !== "object" || base.kind !== "object") return false;
  const plan = classes.get(type.typeKey);
  const derives = plan && ancestorsOf(plan).some(({ model }) => model.typeKey === base.typeKey);
  return Boolean(derives) && (base.nullable || !type.nullable);
}
