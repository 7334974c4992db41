import { constructorFields, type ClassPlan, type FieldPlan } from "../plan/classes.js";
import type { MethodGroup, Named } from "../plan/members.js";
import { stringLiteral } from "../text/escape.js";
import { array, call, type Code } from "../text/layout.js";
import {
  options,
  properties,
  signatureDescriptor,
  typeDescriptor,
  type Int64,
  type Properties,
} from "./descriptors.js";

/** What `library.class` is told about a class, beside its parent and its function. */
export function memberDescriptors(plan: ClassPlan, int64: Int64): Properties {
  const { model, fields, methods, statics, entries } = plan;
  const field = (member: FieldPlan, outOnly: boolean, flags: Properties): Code =>
    call(
      "t.field",
      stringLiteral(member.registered),
      typeDescriptor(member.model.type, outOnly, int64),
      ...options({ ...flags, as: spelling(member) }),
    );
  const property = (member: FieldPlan): Code =>
    field(member, !member.model.writable, { writable: member.model.writable && "true" });
  const parameters = (members: FieldPlan[]): Code =>
    array(members.map((each) => field(each, false, { optional: each.model.hasDefault && "true" })));
  const { positional, keyword } = constructorFields(plan);
  const named = (member: Named, rest: Properties = {}): Code =>
    properties({ name: stringLiteral(member.registered), as: spelling(member), ...rest });

  return {
    constructors: lazyList(model.constructors.map((each) => signatureDescriptor(each, int64))),
    fieldConstructor: model.fieldConstructor && [
      "() => (",
      properties({ positional: parameters(positional), keyword: parameters(keyword) }),
      ")",
    ],
    fields: lazyList(fields.map(property)),
    methods: lazyList(methodDescriptors(methods, int64)),
    statics:
      statics.length > 0 &&
      array(
        statics.map((group) =>
          named(group, {
            signatures: lazyList(group.overloads.map((each) => signatureDescriptor(each, int64))),
          }),
        ),
      ),
    entries: entries.length > 0 && array(entries.map((entry) => named(entry))),
  };
}

export function methodDescriptors(groups: MethodGroup[], int64: Int64): Code[] {
  return groups.flatMap((group) =>
    group.overloads.map((overload) =>
      call(
        "t.method",
        stringLiteral(group.registered),
        signatureDescriptor(overload, int64),
        ...options({ as: spelling(group) }),
      ),
    ),
  );
}

function lazyList(items: Code[]): Code | false {
  return items.length > 0 && ["() => ", array(items)];
}

function spelling({ name, registered }: Named): string | false {
  return name !== registered && stringLiteral(name);
}
