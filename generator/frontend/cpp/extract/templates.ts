// Registrations in templates whose instances libclang does not show. They can only be reported.
import type { Cursor } from "../clang/index.js";
import { placeKey } from "../../../model/diagnostic.js";
import { callGraphOf, isCallIntoTemplateArgument } from "./call-graph.js";
import { isBuilder } from "./forms/names.js";
import { subexpressions } from "./syntax/expressions.js";
import { Unbindable } from "./unbindable.js";
import type { Registration } from "./unit-facts.js";

/** A static member of a class template, which is initialized once for each instance. */
export function reportTemplateMember(member: Cursor): Registration[] {
  const { unit, initializer } = member;
  if (!initializer || member.evaluate() !== undefined) return [];
  if (/^[^={]*\bconstexpr\b/.test(member.printed)) return [];
  // A call such as `T::Setup()` could do anything.
  const callsAnArgument = member.descendants().some(isCallIntoTemplateArgument);
  if (!callsAnArgument && !callGraphOf(unit).reach(member).registers) return [];
  const reason = `each instance of ${member.qualifiedName} registers as it is initialised`;
  return [
    new Unbindable("template-initializer", reason).toRegistration(undefined, member.location),
  ];
}

/** The function templates and methods of class templates that register, and that were not entered. */
export function reportUnfollowedTemplates(patterns: Cursor[], entered: Cursor[]): Registration[] {
  const registering = patterns.filter((each) => callGraphOf(each.unit).reach(each).registers);
  if (registering.length === 0) return [];
  // An instance's body has the location of its template's.
  const followed = new Set(entered.map(({ body }) => placeKey(body?.location)));
  return registering
    .filter(({ body }) => body && !followed.has(placeKey(body.location)))
    .map(({ qualifiedName, location }) => {
      const reason = `${qualifiedName} registers, but no direct call of an instance of it was found`;
      return new Unbindable("unfollowed-template", reason).toRegistration(undefined, location);
    });
}

/** A `.def` that the compiler left unresolved after an earlier error, without a message of its own. */
export function isUnresolvedRegistration(cursor: Cursor): boolean {
  if (cursor.kind !== "MemberRefExpr" || cursor.referenced?.kind === "CXXMethod") return false;
  return isBuilder(subexpressions(cursor)[0]?.type.bare.declaration);
}
