import type { Diagnostic, SourceLocation } from "../../model/diagnostic.js";
import type { EmitOptions } from "../options.js";
import { stringLiteral } from "../text/escape.js";
import { camelCase } from "../text/identifiers.js";

/** The C++ declaration that a name in the SDK belongs to. */
export interface Owner {
  /** Such as `function "demo.add"`. */
  label: string;
  location: SourceLocation | undefined;
}

export function ownerOf(kind: string, name: string, location?: SourceLocation): Owner {
  return { label: `${kind} ${stringLiteral(name)}`, location };
}

/** Applies `naming` and `renames`, and collects what there is to say about names. */
export class Naming {
  readonly diagnostics: Diagnostic[] = [];
  private readonly renames: Map<string, string>;
  private readonly convert: (name: string) => string;

  constructor({ naming, renames }: Pick<EmitOptions, "naming" | "renames">) {
    this.renames = new Map(Object.entries(renames));
    this.convert = naming === "camel" ? camelCase : (name) => name;
  }

  /** Where something goes: where `key` is renamed to, or else to `segments`. */
  path(key: string, segments: string[]): string[] {
    const renamed = this.renames.get(key);
    return renamed === undefined ? segments.map(this.convert) : splitName(renamed);
  }

  /** An exported symbol. Among several libraries it is scoped by its own, unless renamed with it. */
  symbol(name: string, library: string, scoped: boolean): string[] {
    const scope = scoped ? [this.convert(library)] : [];
    const renamed = this.renames.get(`${library}.${name}`);
    return renamed === undefined ? [...scope, ...this.path(name, [name])] : splitName(renamed);
  }

  member(owner: string, name: string): string {
    return this.path(`${owner}.${name}`, [name]).at(-1) ?? name;
  }

  /** Two things that the user named want the same place. Only the user can choose. */
  collide(name: string, first: Owner, second: Owner): void {
    this.diagnostics.push({
      severity: "error",
      code: "name-collision",
      message: `${second.label} and ${first.label} would both be ${name} in the SDK`,
      location: second.location,
      notes: [{ message: `${first.label} is registered here`, location: first.location }],
      remedy: "Give one of them another name under `renames` in the config, or exclude it.",
    });
  }

  suffixed({ label, location }: Owner, name: string, wanted: string): void {
    this.diagnostics.push({
      severity: "warning",
      code: "name-taken",
      message: `${label} is ${name} in the SDK, because ${wanted} has another meaning there`,
      location,
      remedy: "To choose its name, list it under `renames` in the config.",
    });
  }
}

/** Dots separate namespaces, unless that would leave an empty name. */
export function splitName(name: string): string[] {
  const segments = name.split(".");
  return segments.includes("") ? [name] : segments;
}
