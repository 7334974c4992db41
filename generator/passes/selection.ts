import type { Callable, ClassModel, LibraryModel } from "../model/model.js";
import type { FfiType } from "../model/types.js";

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

/** What patterns and renames can name at the top of an SDK. */
export function registeredNames(library: LibraryModel): string[] {
  return [
    ...[...library.functions, ...library.enums].map(({ name }) => name),
    ...library.classes.map(({ typeKey }) => typeKey),
    ...library.modules.map(({ kind }) => kind),
    ...library.unbound.flatMap(({ name }) => name ?? []),
  ];
}

export function memberNames({ classes }: LibraryModel): string[] {
  return classes.flatMap(({ typeKey, fields, methods }) =>
    [...fields, ...methods].map(({ name }) => `${typeKey}.${name}`),
  );
}

/**
 * Keeps what is selected. A class that is not, but that a kept signature mentions or a kept class
 * extends, stays as a handle without members, so that no type grows weaker.
 */
export function select(library: LibraryModel, selection: Selection): LibraryModel {
  if (!selection.include && !selection.exclude) return library;
  const wanted = (name: string): boolean => isSelected(name, selection);
  const functions = library.functions.filter(({ name }) => wanted(name));
  const modules = library.modules.filter(({ kind }) => wanted(kind));
  const classes = new Map(
    library.classes.map((model) => [
      model.typeKey,
      wanted(model.typeKey) ? withoutMembers(model, selection.exclude) : asHandle(model),
    ]),
  );
  const selectedClasses = [...classes.values()].filter(({ typeKey }) => wanted(typeKey));

  const mentioned = new Set<string>();
  const mention = (type: FfiType): void => {
    if (type.kind === "enum") mentioned.add(type.name);
    if (type.kind === "object") mentionClass(type.typeKey);
    innerTypes(type).forEach(mention);
  };
  const mentionClass = (typeKey: string): void => {
    const parent = mentioned.has(typeKey) ? undefined : classes.get(typeKey)?.parent;
    mentioned.add(typeKey);
    if (parent) mentionClass(parent);
  };
  const callables: Callable[] = [
    ...functions,
    ...modules.flatMap((module) => module.functions),
    ...selectedClasses.flatMap(({ methods, constructors }) => [...methods, ...constructors]),
  ];
  for (const { signature } of callables) {
    if (signature === "packed") continue;
    [signature.result, ...signature.parameters.map(({ type }) => type)].forEach(mention);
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
    modules,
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

function withoutMembers(model: ClassModel, exclude: string[] | undefined): ClassModel {
  const kept = ({ name }: { name: string }): boolean =>
    !isExcluded(`${model.typeKey}.${name}`, exclude);
  return { ...model, fields: model.fields.filter(kept), methods: model.methods.filter(kept) };
}

function asHandle(model: ClassModel): ClassModel {
  const members = { fields: [], methods: [], constructors: [], entries: [] };
  return { ...model, ...members, fieldConstructor: false, reflected: false };
}

function innerTypes(type: FfiType): FfiType[] {
  if ("accepts" in type) return type.accepts ?? [];
  if ("key" in type) return [type.key, type.value];
  if ("value" in type) return [type.value];
  if ("element" in type) return [type.element];
  if ("elements" in type) return type.elements;
  if ("options" in type) return type.options;
  if ("signature" in type && type.signature) {
    return [...type.signature.parameters, type.signature.result];
  }
  return [];
}
