import { groupBy, sortedBy, uniqueBy } from "../../../model/collections.js";
import type { Diagnostic } from "../../../model/diagnostic.js";
import type { Bindings, EnumModel } from "../../../model/model.js";
import type { FfiType } from "../../../model/types.js";

/**
 * Leaves one enum of each name. Different enums can share one: in the unnamed namespaces of two
 * files, or in two instances of a template. Those are bound as their integers.
 */
export function mergeEnums(bindings: Bindings, diagnostics: Diagnostic[]): Bindings {
  const clashing = new Set<string>();
  const enums: EnumModel[] = [];
  for (const [name, group] of groupBy(bindings.enums, (each) => each.name)) {
    const [first, rival] = uniqueBy(group, valuesOf);
    if (first && rival) {
      clashing.add(name);
      diagnostics.push(reportClash(first, rival));
    } else if (first) enums.push(first);
  }
  const merged = { ...bindings, enums: sortedBy(enums, ({ name }) => name) };
  if (clashing.size === 0) return merged;
  // Types are at many depths of the model, and this reaches them all.
  const asInteger = (_: string, part: FfiType | undefined): unknown =>
    part?.kind === "enum" && clashing.has(part.name) ? part.underlying : part;
  return JSON.parse(JSON.stringify(merged, asInteger)) as Bindings;
}

function valuesOf({ underlying, enumerators }: EnumModel): string {
  return JSON.stringify([underlying, enumerators.map(({ name, value }) => [name, value])]);
}

function reportClash(first: EnumModel, rival: EnumModel): Diagnostic {
  return {
    severity: "warning",
    code: "enum-name-clash",
    message: `different enums are called ${first.name}, so each is bound as an integer`,
    location: rival.definition,
    remedy: "Give them different names.",
    notes: [{ message: "the other is defined here", location: first.definition }],
  };
}
