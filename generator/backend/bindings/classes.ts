import { constructorFields, type ClassPlan, type FieldPlan } from "../plan/classes.js";
import type { MethodGroup, Named } from "../plan/members.js";
import type { SdkNode } from "../plan/tree.js";
import { stringLiteral } from "../text/escape.js";
import { array, call, object, type Code } from "../text/layout.js";
import {
  literal,
  options,
  properties,
  signatureDescriptor,
  typeDescriptor,
  type Context,
  type Properties,
} from "./descriptors.js";

/** What `library.class` is told about a class, beside its parent and its function. */
export function memberDescriptors(plan: ClassPlan, context: Context): Properties {
  const { model, fields, methods, statics, entries } = plan;
  const field = (member: FieldPlan, outOnly: boolean, flags: Properties): Code =>
    call(
      "t.field",
      stringLiteral(member.registered),
      typeDescriptor(member.model.type, outOnly, context),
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
    threadSafe: model.threadSafe && "true",
    dataMembers: model.dataMembers !== undefined && String(model.dataMembers),
    constructors: lazyList(model.constructors.map((each) => signatureDescriptor(each, context))),
    fieldConstructor: model.fieldConstructor && [
      "() => (",
      properties({ positional: parameters(positional), keyword: parameters(keyword) }),
      ")",
    ],
    fields: lazyList(fields.map(property)),
    methods: lazyList(methodDescriptors(methods, context)),
    statics:
      statics.length > 0 &&
      array(
        statics.map((group) =>
          named(group, {
            signatures: lazyList(group.overloads.map((each) => signatureDescriptor(each, context))),
          }),
        ),
      ),
    entries: entries.length > 0 && array(entries.map((entry) => named(entry))),
  };
}

export function methodDescriptors(groups: MethodGroup[], context: Context): Code[] {
  return groups.flatMap((group) =>
    group.overloads.map((overload) =>
      call(
        "t.method",
        stringLiteral(group.registered),
        signatureDescriptor(overload, context),
        ...options({ as: spelling(group) }),
      ),
    ),
  );
}

/** What `library.executable` is told about a Relax executable. */
export function executableDescriptor(
  { model, methods }: NonNullable<SdkNode["executable"]>,
  context: Context,
): Code {
  const functions = methods.map((group) => {
    const { weights } = model.functions.find(({ name }) => name === group.registered) ?? {};
    return object([
      ["...", methodDescriptors([group], context)],
      ["weights: ", literal(weights)],
    ]);
  });
  return properties({
    device: stringLiteral(model.device),
    weights: literal(model.weights),
    functions: array(functions),
  });
}

function lazyList(items: Code[]): Code | false {
  return items.length > 0 && ["() => ", array(items)];
}

function spelling({ name, registered }: Named): string | false {
  return name !== registered && stringLiteral(name);
}
