// Gives names to the unions that an SDK would otherwise spell out again and again.
import { sortedBy } from "../../model/collections.js";
import type { Callable } from "../../model/model.js";
import { partsOf, type FfiType } from "../../model/types.js";
import { freeName, pascalCase } from "../text/identifiers.js";
import { descendants, type SdkNode } from "./tree.js";

/** Which way a value crosses: `in` to native code, or `out` of it. */
export type Direction = "in" | "out";

export interface NamedUnion {
  name: string;
  /** A variant, or a class with what converts to it. */
  type: FfiType;
  direction: Direction;
}

const LEAST_USES = 3;
/** Two members, or keywords alone, are as quick to read as a name. */
const LEAST_OPTIONS = 3;
const KEYWORDS: FfiType["kind"][] = ["void", "bool", "int", "float", "string"];
const MOST_NAMED_OPTIONS = 4;

/** Identifies a union that could have a name. `null` is never part of a class's. */
export function unionKey(type: FfiType, direction: Direction): string | undefined {
  if (type.kind === "variant" && type.options.length >= LEAST_OPTIONS) {
    const isShort = type.options.every(({ kind }) => KEYWORDS.includes(kind));
    return isShort ? undefined : JSON.stringify([direction, type.options]);
  }
  const converts = type.kind === "object" && direction === "in" && type.accepts?.length;
  return converts ? JSON.stringify([type.typeKey, type.accepts]) : undefined;
}

/** By `unionKey`. Their names are added to `names`, and differ from all that were there. */
export function nameUnions(root: SdkNode, names: Set<string>): Map<string, NamedUnion> {
  const found = new Map<string, { type: FfiType; direction: Direction; uses: number }>();
  const count = (type: FfiType, direction: Direction): void => {
    const key = unionKey(type, direction);
    const entry = key === undefined ? undefined : found.get(key);
    if (entry) entry.uses++;
    else if (key !== undefined) found.set(key, { type, direction, uses: 1 });
    if (entry || (type.kind === "object" && direction === "out")) return;
    partsOf(type).forEach((part, index) => {
      const isCallbackParameter = type.kind === "function" && index > 0;
      count(part, isCallbackParameter === (direction === "in") ? "out" : "in");
    });
  };
  for (const node of descendants(root)) {
    for (const { signature } of callablesAt(node)) {
      if (signature === "packed") continue;
      for (const { type } of signature.parameters) count(type, "in");
      count(signature.result, "out");
    }
    for (const { model } of node.class?.fields ?? []) {
      count(model.type, "out");
      if (model.writable || node.class?.model.fieldConstructor) count(model.type, "in");
    }
  }

  const repeated = [...found].filter(([, { uses }]) => uses >= LEAST_USES);
  // Where two want one name, the more common gets it.
  const ranked = sortedBy(repeated, ([key]) => key).sort(([, a], [, b]) => b.uses - a.uses);
  return new Map(
    ranked.map(([key, { type, direction }]) => {
      const wanted = describe(type) + (direction === "in" ? "Like" : "");
      const name = freeName(wanted, (candidate) => names.has(candidate));
      names.add(name);
      const named = type.kind === "object" ? { ...type, nullable: false } : type;
      return [key, { name, type: named, direction }];
    }),
  );
}

function callablesAt(node: SdkNode): Callable[] {
  const { function: own, class: plan, module } = node;
  return [
    ...(own ? [own.model] : []),
    ...(plan ? [...plan.model.constructors, ...plan.model.methods] : []),
    ...(module?.model.functions ?? []),
  ];
}

/** Such as `PrimExpr`, or `IntOrStringOrTensor`. */
function describe(type: FfiType): string {
  switch (type.kind) {
    case "object":
      return pascalCase(type.typeKey.split(".").at(-1) ?? "");
    case "enum":
      return pascalCase(type.name.split("::").at(-1) ?? "");
    case "void":
      return "Null";
    case "array":
      return `${describe(type.element)}Array`;
    case "variant": {
      const options = [...new Set(type.options.map(describe))];
      if (options.length > MOST_NAMED_OPTIONS)
        options.splice(MOST_NAMED_OPTIONS - 1, Infinity, "Other");
      // One word alone could be the name of a type of the language.
      return options.length > 1 ? options.join("Or") : `${options.join("")}Variant`;
    }
    default:
      return pascalCase(type.kind);
  }
}
