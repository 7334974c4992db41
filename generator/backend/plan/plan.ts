import { compareText, sortedBy, uniqueBy } from "../../model/collections.js";
import type { Diagnostic } from "../../model/diagnostic.js";
import type { EnumModel, LibraryModel, Model, UnboundRegistration } from "../../model/model.js";
import { splitCppName, splitName } from "../../model/names.js";
import type { EmitOptions } from "../options.js";
import { planClasses, type ClassPlan, type PlacedClass } from "./classes.js";
import { MemberNames } from "./members.js";
import { ownerOf, Naming, type Owner } from "./naming.js";
import {
  createRoot,
  descendants,
  displayName,
  nodeAt,
  unusedNodeAt,
  avoidReservedNames,
  type SdkNode,
} from "./tree.js";
import { nameUnions, type NamedUnion } from "./unions.js";

/** The model with every name decided. All emitted files are views of it. */
export interface SdkPlan {
  root: SdkNode;
  libraries: string[];
  /** By type key, parents first. */
  classes: Map<string, ClassPlan>;
  /** By C++ name. */
  enums: Map<string, SdkNode>;
  /** By kind, where only one module has it. */
  modules: Map<string, SdkNode>;
  unions: Map<string, NamedUnion>;
  /** Every name at any level, which the names that the declarations make up must avoid. */
  names: ReadonlySet<string>;
  unbound: UnboundRegistration[];
  int64: EmitOptions["int64"];
}

export function planSdk(
  model: Model,
  options: EmitOptions,
): { plan: SdkPlan; diagnostics: Diagnostic[] } {
  const libraries = sortedBy(model.libraries, ({ name }) => name);
  const naming = new Naming(options);
  const root = createRoot();
  const diagnostics: Diagnostic[] = [];

  placeFunctions(root, libraries, naming);
  const placed = placeClasses(root, libraries, naming);
  const enums = placeEnums(root, libraries, naming, diagnostics);
  const modules = placeModules(root, libraries, naming);
  placeExecutables(root, libraries, naming);
  avoidReservedNames(root, naming);
  const classes = planClasses(placed, naming);
  const names = new Set(descendants(root).map(({ name }) => name));
  const plan: SdkPlan = {
    root,
    libraries: libraries.map(({ name }) => name),
    classes,
    modules,
    unions: nameUnions(root, names),
    names,
    enums,
    unbound: libraries.flatMap(({ unbound }) => unbound),
    int64: options.int64,
  };
  return { plan, diagnostics: [...naming.diagnostics, ...diagnostics] };
}

/** Places things of one kind, no two of which may share a name. */
function exclusivePlacer(root: SdkNode, naming: Naming): (path: string[], who: Owner) => SdkNode {
  const owners = new Map<SdkNode, Owner>();
  return (path, who) => {
    const node = nodeAt(root, path, who);
    const owner = owners.get(node);
    if (owner) naming.collide(displayName(node), owner, who);
    else owners.set(node, who);
    return node;
  };
}

function placeFunctions(root: SdkNode, libraries: LibraryModel[], naming: Naming): void {
  const place = exclusivePlacer(root, naming);
  const several = libraries.length > 1;
  for (const { name: library, functions } of libraries) {
    for (const model of functions) {
      const { name, linkage, location } = model;
      const who = ownerOf(linkage === "global" ? "function" : "exported symbol", name, location);
      if (several) who.label += ` of ${library}`;
      const scope = several ? [library] : [];
      const path = naming.path(model, linkage === "global" ? splitName(name) : [...scope, name]);
      place(path, who).function = { model, library };
    }
  }
}

/** Libraries may mention each other's classes. A class belongs to the one that describes it. */
function placeClasses(
  root: SdkNode,
  libraries: LibraryModel[],
  naming: Naming,
): Map<string, PlacedClass> {
  const candidates = libraries
    .flatMap(({ name, classes }) => classes.map((model) => ({ model, library: name })))
    .sort(
      (a, b) =>
        compareText(a.model.typeKey, b.model.typeKey) ||
        Number(b.model.reflected) - Number(a.model.reflected),
    );
  const place = exclusivePlacer(root, naming);
  const placed = new Map<string, PlacedClass>();
  for (const { model, library } of candidates) {
    const { typeKey, location } = model;
    if (placed.has(typeKey)) continue;
    const path = naming.path(model, splitName(typeKey));
    const node = place(path, ownerOf("class", typeKey, location));
    node.isClass = true;
    placed.set(typeKey, { model, library, node });
  }
  return placed;
}

function placeEnums(
  root: SdkNode,
  libraries: LibraryModel[],
  naming: Naming,
  diagnostics: Diagnostic[],
): Map<string, SdkNode> {
  const nodes = new Map<string, SdkNode>();
  for (const model of libraries.flatMap(({ enums }) => enums)) {
    if (nodes.has(model.name)) continue;
    const path = naming.path(model, splitCppName(model.name));
    const node = unusedNodeAt(root, path, ownerOf("enum", model.name, model.location), naming);
    node.enum = withExactValues(model, diagnostics);
    nodes.set(model.name, node);
  }
  return nodes;
}

function withExactValues(model: EnumModel, diagnostics: Diagnostic[]): EnumModel {
  const enumerators = model.enumerators.filter(({ name, value }) => {
    if (Number.isSafeInteger(Number(value))) return true;
    diagnostics.push({
      severity: "warning",
      code: "inexact-enumerator",
      message: `${model.name}::${name} is left out: a number cannot hold ${value} exactly`,
      location: model.location,
      remedy: "Pass such values as a 64-bit integer.",
    });
    return false;
  });
  return { ...model, enumerators };
}

function placeModules(
  root: SdkNode,
  libraries: LibraryModel[],
  naming: Naming,
): Map<string, SdkNode> {
  const models = uniqueBy(
    libraries.flatMap(({ modules }) => modules),
    ({ kind, functions }) => JSON.stringify([kind, functions.map(({ name }) => name)]),
  );
  const byKind = new Map<string, SdkNode>();
  for (const model of models) {
    const { kind, functions, location } = model;
    const path = naming.path(model, ["modules", kind]);
    const node = unusedNodeAt(root, path, ownerOf("module", kind, location), naming);
    const names = new MemberNames({ typeKey: kind, members: functions, reserved: [] }, naming);
    node.module = { model, methods: names.claimMethods(functions) };
    if (models.every((other) => other === model || other.kind !== kind)) byKind.set(kind, node);
  }
  return byKind;
}

function placeExecutables(root: SdkNode, libraries: LibraryModel[], naming: Naming): void {
  for (const { name: library, executable: model } of libraries) {
    if (!model) continue;
    const path = naming.path({}, [...(libraries.length > 1 ? [library] : []), "createModel"]);
    const node = unusedNodeAt(root, path, ownerOf("model", library), naming);
    const side = {
      typeKey: "Model",
      members: model.functions,
      reserved: ["async", "dispose", "__proto__"],
    };
    const methods = new MemberNames(side, naming).claimMethods(model.functions);
    node.executable = { model, library, methods };
  }
}
