import type { Project } from "../config/project.js";
import type { Diagnostic } from "../model/diagnostic.js";
import { didYouMean } from "../support/suggestion.js";

/** The path of a setting in the config, such as `["types", "demo.add", "result"]`. */
export type Keys = string[];

/** Collects what the passes find wrong with the config, each at its line. */
export class ConfigReport {
  readonly diagnostics: Diagnostic[] = [];

  constructor(private readonly locate: Project["locate"]) {}

  error(keys: Keys, what: string, remedy: string): void {
    this.diagnostics.push({
      severity: "error",
      code: "bad-config",
      message: `"${keys.join(".")}": ${what}`,
      location: this.locate(keys),
      remedy,
    });
  }

  /** The last key is none of the `known` names. */
  unmatched(keys: Keys, known: Iterable<string>, remedy?: string): void {
    const name = keys.at(-1) ?? "";
    this.diagnostics.push({
      severity: "warning",
      code: "unmatched-config",
      message: `"${name}" in ${keys.slice(0, -1).join(".")} matches nothing`,
      location: this.locate(keys),
      remedy: remedy ?? didYouMean(name, known) ?? "`ffi-gen inspect` lists the names.",
    });
  }
}
