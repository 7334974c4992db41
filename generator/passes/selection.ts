import type { Callable, ClassModel, LibraryModel, ModuleModel } from "../model/model.js";
import { partsOf, type FfiType } from "../model/types.js";
import { EXECUTABLE, memberNames, registeredNames } from "./config-names.js";
import type { ConfigReport } from "./report.js";

export interface Selection {
  include?: string[];
  exclude?: string[];
}

/** In a pattern `*` stands for any text, and `.` for `::` too. All else stands for itself. */
export function matches(pattern: string, name: string): boolean {
  const text = name.replaceAll("::", ".");
  const [first = "", ...rest] = pattern.replaceAll("::", ".").split("*");
  const last = rest.pop();
  if (last === undefined) return text === first;
  let position = text.startsWith(first) ? first.length : Infinity;
  for (const part of rest) {
    const found = text.indexOf(part, position);
    position = found < 0 || position > text.length ? Infinity : found + part.length;
  }
  return text.endsWith(last) && text.length - last.length >= position;
}

function isSelected(name: string, { include, exclude }: Selection): boolean {
  return (include?.some((pattern) => matches(pattern, name)) ?? true) && !isExcluded(name, exclude);
}

/** Whether a registered name, or a `<type key>.<member>`, would be part of the SDK. */
export function isWanted(name: string, libraries: LibraryModel[], selection: Selection): boolean {
  const owner = name.slice(0, name.lastIndexOf("."));
  const isMember = libraries.some(({ classes }) =>
    classes.some(({ typeKey }) => typeKey === owner),
  );
  if (!isMember) return isSelected(name, selection);
  return isSelected(owner, selection) && !isExcluded(name, selection.exclude);
}

function isExcluded(name: string, exclude: string[] = []): boolean {
  return exclude.some((pattern) => matches(pattern, name));
}

export function reportUnmatchedPatterns(
  libraries: LibraryModel[],
  { include = [], exclude = [] }: Selection,
  report: ConfigReport,
): void {
  if (include.length + exclude.length === 0) return;
  const check = (key: string, patterns: string[], known: string[]): void => {
    for (const pattern of patterns) {
      if (!known.some((name) => matches(pattern, name))) report.unmatched([key, pattern], known);
    }
  };
  const names = libraries.flatMap(registeredNames);
  check("include", include, names);
  check("exclude", exclude, [...names, ...libraries.flatMap(memberNames)]);
}

/**
 * Keeps what is selected. A class that is not, but that a kept signature mentions or a kept class
 * extends, stays as a handle without members, so that no type grows weaker. So does a whole
 * module that a kept function returns, unless it is excluded.
 */
export function select(library: LibraryModel, selection: Selection): LibraryModel {
  if (!selection.include && !selection.exclude) return library;
  const wanted = (name: string): boolean => isSelected(name, selection);
  const functions = library.functions.filter(({ name }) => wanted(name));
  const { exclude } = selection;
  const modules = library.modules
    .filter(({ kind }) => !isExcluded(kind, exclude))
    .map((model) => ({ ...model, functions: keptMembers(model.kind, model.functions, exclude) }));
  const executable =
    library.executable && wanted(EXECUTABLE)
      ? {
          ...library.executable,
          functions: keptMembers(EXECUTABLE, library.executable.functions, exclude),
        }
      : undefined;
  const classes = new Map(
    library.classes.map((model) => [
      model.typeKey,
      wanted(model.typeKey) ? withoutMembers(model, exclude) : asHandle(model),
    ]),
  );
  const selectedClasses = [...classes.values()].filter(({ typeKey }) => wanted(typeKey));

  const mentioned = new Set<string>();
  const mention = (type: FfiType): void => {
    if (type.kind === "enum") mentioned.add(type.name);
    if (type.kind === "object") mentionClass(type.typeKey);
    if (type.kind === "module") mentionModule(type.moduleKind);
    partsOf(type).forEach(mention);
  };
  const mentionClass = (typeKey: string): void => {
    const parent = mentioned.has(typeKey) ? undefined : classes.get(typeKey)?.parent;
    mentioned.add(typeKey);
    if (parent) mentionClass(parent);
  };
  const mentionTypesOf = ({ signature }: Callable): void => {
    if (signature === "packed") return;
    [signature.result, ...signature.parameters.map(({ type }) => type)].forEach(mention);
  };
  const keptModules = new Set<ModuleModel>();
  const mentionModule = (kind: string | undefined): void => {
    for (const module of modules.filter((each) => each.kind === kind && !keptModules.has(each))) {
      keptModules.add(module);
      module.functions.forEach(mentionTypesOf);
    }
  };
  functions.forEach(mentionTypesOf);
  for (const { kind } of modules) if (wanted(kind)) mentionModule(kind);
  for (const { methods, constructors } of selectedClasses) {
    [...methods, ...constructors].forEach(mentionTypesOf);
  }
  for (const { typeKey, fields } of selectedClasses) {
    mentionClass(typeKey);
    for (const { type } of fields) mention(type);
  }

  // A generated constructor takes every field, the inherited ones too, or it cannot be called.
  const original = new Map(library.classes.map((model) => [model.typeKey, model]));
  const keepsInitFields = (model: ClassModel | undefined): boolean =>
    !model ||
    (initFields(model) === initFields(original.get(model.typeKey)) &&
      keepsInitFields(classes.get(model.parent)));
  return {
    ...library,
    functions,
    modules: modules.filter((module) => keptModules.has(module)),
    executable,
    classes: [...classes.values()]
      .filter(({ typeKey }) => mentioned.has(typeKey))
      .map((model) => ({
        ...model,
        fieldConstructor: model.fieldConstructor && keepsInitFields(model),
      })),
    enums: library.enums.filter(({ name }) => wanted(name) || mentioned.has(name)),
    unbound: library.unbound.filter(
      ({ name }) => name === undefined || isWanted(name, [library], selection),
    ),
  };
}

function initFields(model: ClassModel | undefined): number {
  return model?.fields.filter(({ init }) => init !== "none").length ?? 0;
}

function keptMembers<T extends { name: string }>(
  owner: string,
  members: T[],
  exclude?: string[],
): T[] {
  return members.filter(({ name }) => !isExcluded(`${owner}.${name}`, exclude));
}

function withoutMembers(model: ClassModel, exclude: string[] | undefined): ClassModel {
  const fields = keptMembers(model.typeKey, model.fields, exclude);
  return { ...model, fields, methods: keptMembers(model.typeKey, model.methods, exclude) };
}

function asHandle(model: ClassModel): ClassModel {
  const members = { fields: [], methods: [], constructors: [], entries: [] };
  return { ...model, ...members, fieldConstructor: false, reflected: false };
}
