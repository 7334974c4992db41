import type { SourceLocation } from "../model/diagnostic.js";
import type { Declared } from "../model/model.js";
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

function absence(
  kind: Comparison["kind"],
  name: string,
  inLibrary: { name: string }[],
): Pick<Comparison, "status" | "detail"> {
  const canOverload = kind === "method" || kind === "constructor";
  return canOverload && inLibrary.filter((theirs) => theirs.name === name).length === 1
    ? { status: "unchecked", detail: "older TVM-FFI releases record only the first overload" }
    : { status: "not-in-library" };
}

/** Matches both sides by name. Overloads share a name, and match in the order of registration. */
export function pairUp<Ours extends Declared & { name: string }, Theirs extends { name: string }>(
  kind: Comparison["kind"],
  inSources: Ours[],
  inLibrary: Theirs[],
  compare: (ours: Ours, theirs: Theirs) => Verdict,
): Comparison[] {
  const waiting = new Map<string, Theirs[]>();
  for (const theirs of inLibrary) {
    waiting.set(theirs.name, [...(waiting.get(theirs.name) ?? []), theirs]);
  }
  const paired = inSources.map((ours): Comparison => {
    const { name, location } = ours;
    const theirs = waiting.get(name)?.shift();
    const verdict = theirs ? compare(ours, theirs) : absence(kind, name, inLibrary);
    return { kind, name, ...verdict, ...(location && { location }) };
  });
  const left = [...waiting.values()].flat().map(({ name }) => name);
  return [
    ...paired,
    ...left.sort().map((name): Comparison => ({ kind, name, status: "not-in-sources" })),
  ];
}
