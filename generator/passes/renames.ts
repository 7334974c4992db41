import type { Config } from "../config/config.js";
import type { Declared, LibraryModel } from "../model/model.js";
import { camelCase, splitCppName } from "../model/names.js";
import { fieldsOf, memberNames, methodsOf, registeredNames } from "./config-names.js";
import type { ConfigReport } from "./report.js";

type Settings = Pick<Config, "renames" | "naming">;

/** Sets `sdkName` on what the config's `renames` names, in place. */
export function rename(libraries: LibraryModel[], settings: Settings, report: ConfigReport): void {
  const rules = new Rules(settings, report);
  const set = (model: Declared, sdkName: string | undefined): void => {
    if (sdkName !== undefined) model.sdkName = sdkName;
  };
  for (const library of libraries) {
    // Among several libraries, each one's exported symbols are in a namespace of its name.
    const scope = libraries.length > 1 ? `${rules.convert(library.name)}.` : "";
    for (const model of library.functions) {
      const { name, linkage } = model;
      if (linkage === "global") {
        set(model, rules.exact(name) ?? rules.prefixed(name));
        continue;
      }
      const scoped = `${library.name}.${name}`;
      const inScope = (sdkName?: string): string | undefined => sdkName && scope + sdkName;
      const exact = rules.exact(scoped) ?? inScope(rules.exact(name));
      const moved = scope ? rules.prefixed(scoped, library.name.length + 1) : undefined;
      set(model, exact ?? moved ?? inScope(rules.prefixed(name)));
    }
    for (const model of library.classes) {
      set(model, rules.exact(model.typeKey) ?? rules.prefixed(model.typeKey));
    }
    for (const model of library.enums) {
      set(model, rules.exact(model.name) ?? rules.prefixed(splitCppName(model.name).join(".")));
    }
    for (const model of library.modules) {
      const prefixed = rules.prefixed(model.kind);
      set(model, rules.exact(model.kind) ?? (prefixed && `modules.${prefixed}`));
    }
    for (const { name, model } of [...fieldsOf(library), ...methodsOf(library)]) {
      set(model, rules.exact(name));
    }
  }
  rules.reportUnused(libraries);
}

class Rules {
  readonly convert: (name: string) => string;
  private readonly names = new Map<string, string>();
  /** Longest first. */
  private readonly prefixes: { key: string; from: string; to: string }[] = [];
  private readonly usedPrefixes = new Set<string>();

  constructor(
    { renames = {}, naming }: Settings,
    private readonly report: ConfigReport,
  ) {
    this.convert = naming === "camel" ? camelCase : (name) => name;
    for (const [key, value] of Object.entries(renames)) {
      if (!key.endsWith("*")) {
        this.names.set(key, value);
      } else if (value.endsWith("*")) {
        const from = key.slice(0, -1).replaceAll("::", ".");
        this.prefixes.push({ key, from, to: value.slice(0, -1) });
      } else {
        const remedy = `Write "${value}.*", or "*" to drop the prefix.`;
        report.error(["renames", key], "the new name of a prefix must end in * too", remedy);
      }
    }
    this.prefixes.sort((a, b) => b.from.length - a.from.length);
  }

  exact(name: string): string | undefined {
    return this.names.get(name);
  }

  /** `naming` still applies to what follows the prefix. */
  prefixed(name: string, shortest = 0): string | undefined {
    const rule = this.prefixes.find(
      ({ from }) => name.startsWith(from) && from.length >= shortest && from.length < name.length,
    );
    if (!rule) return undefined;
    this.usedPrefixes.add(rule.key);
    return rule.to + name.slice(rule.from.length).split(".").map(this.convert).join(".");
  }

  reportUnused(libraries: LibraryModel[]): void {
    const known = libraries.flatMap((library) => [
      ...registeredNames(library),
      ...memberNames(library),
      ...library.functions.map(({ name }) => `${library.name}.${name}`),
    ]);
    for (const [key, value] of this.names) {
      if (known.includes(key)) continue;
      const isNamespace = known.some((name) => name.startsWith(`${key}.`));
      const remedy = `To rename a namespace, write "${key}.*": "${value}.*".`;
      this.report.unmatched(["renames", key], known, isNamespace ? remedy : undefined);
    }
    for (const { key } of this.prefixes) {
      if (!this.usedPrefixes.has(key)) this.report.unmatched(["renames", key], known);
    }
  }
}
