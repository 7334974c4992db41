import type { Callable, ClassModel, FieldModel, MethodModel } from "../../model/model.js";
import {
  combine,
  compareCallable,
  compareField,
  compareValues,
  type IsClass,
  type Verdict,
} from "./compare-types.js";
import type { ListedMember, ListedType } from "./listing.js";
import { fieldTraits, isHook, isStatic, splitMethods } from "./members.js";
import { pairUp, type Comparison } from "./pairing.js";

/** The verdict on a class itself: its parent, its generated constructor and its entries. */
export function compareClass(model: ClassModel, listed: ListedType): Verdict {
  const entries = (names: string[]): string => `[${names.toSorted().join(", ")}]`;
  const construction = (generated: boolean): string => (generated ? "generated" : "absent");
  return combine([
    compareValues("the parent", model.parent, listed.parent),
    compareValues(
      "the constructor from fields",
      construction(model.fieldConstructor),
      construction(splitMethods(listed).fieldConstructor),
    ),
    compareValues("the list of entries", entries(model.entries), entries(listed.entries)),
  ]);
}

export function compareMembers(
  model: ClassModel,
  listed: ListedType,
  isClass: IsClass,
): Comparison[] {
  const { methods, constructors } = splitMethods(listed);
  const qualified = <T extends { name: string }>(members: T[]): T[] =>
    members.map((member) => ({ ...member, name: `${model.typeKey}.${member.name}` }));
  const namedAsClass = <T>(items: T[]): (T & { name: string })[] =>
    items.map((item) => ({ ...item, name: model.typeKey }));

  const field = (ours: FieldModel, theirs: ListedMember) => {
    const traits = fieldTraits(theirs);
    return combine([
      compareField(ours.type, theirs.metadata, isClass),
      compareValues("writable", ours.writable, traits.writable),
      compareValues("having a default", ours.hasDefault, traits.hasDefault),
      compareValues("its place in the constructor", ours.init, traits.init),
    ]);
  };
  const method = (ours: MethodModel, theirs: ListedMember) =>
    combine([
      compareValues("static", ours.static, isStatic(theirs)),
      compareCallable(ours, theirs.metadata, isStatic(theirs) ? "function" : "method", isClass),
    ]);
  const constructor = (ours: Callable, theirs: ListedMember) =>
    compareCallable(ours, theirs.metadata, "constructor", isClass);

  const ownMethods = model.methods.filter(({ name }) => !isHook(name));
  return [
    ...pairUp("field", qualified(model.fields), qualified(listed.fields), field),
    ...pairUp("method", qualified(ownMethods), qualified(methods), method),
    ...pairUp(
      "constructor",
      namedAsClass(model.constructors),
      namedAsClass(constructors),
      constructor,
    ),
  ];
}
