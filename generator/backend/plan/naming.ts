import type { Diagnostic, SourceLocation } from "../../model/diagnostic.js";
import type { Declared } from "../../model/model.js";
import { camelCase, splitName } from "../../model/names.js";
import type { EmitOptions } from "../options.js";
import { stringLiteral } from "../text/escape.js";

/** The C++ declaration that a name in the SDK belongs to. */
export interface Owner {
  /** Such as `function "demo.add"`. */
  label: string;
  location: SourceLocation | undefined;
}

export function ownerOf(kind: string, name: string, location?: SourceLocation): Owner {
  return { label: `${kind} ${stringLiteral(name)}`, location };
}

/** Applies `naming`, and collects what there is to say about names. */
export class Naming {
  readonly diagnostics: Diagnostic[] = [];
  private readonly convert: (name: string) => string;

  constructor({ naming }: Pick<EmitOptions, "naming">) {
    this.convert = naming === "camel" ? camelCase : (name) => name;
  }

  /** Where a declaration goes: where the config has renamed it to, or else to `segments`. */
  path({ sdkName }: Declared, segments: string[]): string[] {
    return sdkName === undefined ? segments.map(this.convert) : splitName(sdkName);
  }

  member(member: Declared & { name: string }): string {
    return this.path(member, [member.name]).at(-1) ?? member.name;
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
