import { groupBy } from "../../model/collections.js";
import type { SourceLocation } from "../../model/diagnostic.js";
import type { Declared } from "../../model/model.js";
import type { Verdict } from "./compare-types.js";

export interface Comparison {
  kind: "function" | "export" | "class" | "field" | "method" | "constructor" | "module" | "enum";
  /** A member reads `<type key>.<name>`; a constructor has its class's type key. */
  name: string;
  /** `unbound`: both sides have it, and the generator has said why it cannot bind it. */
  status: Verdict["status"] | "unbound" | "not-in-library" | "not-in-sources";
  detail?: string;
  location?: SourceLocation;
}

/** Matches both sides by name. Overloads share a name, and match in the order of registration. */
export function pairUp<Ours extends Declared & { name: string }, Theirs extends { name: string }>(
  kind: Comparison["kind"],
  inSources: Ours[],
  inLibrary: Theirs[],
  compare: (ours: Ours, theirs: Theirs) => Verdict,
): Comparison[] {
  const waiting = groupBy(inLibrary, ({ name }) => name);
  const paired = inSources.map((ours): Comparison => {
    const { name, location } = ours;
    const theirs = waiting.get(name)?.shift();
    const verdict = theirs ? compare(ours, theirs) : { status: "not-in-library" as const };
    return { kind, name, ...verdict, ...(location && { location }) };
  });
  const left = [...waiting.values()].flat().map(({ name }) => name);
  return [
    ...paired,
    ...left.sort().map((name): Comparison => ({ kind, name, status: "not-in-sources" })),
  ];
}
