// The names by which the config refers to what a library declares.
import { groupBy } from "../model/collections.js";
import {
  CONSTRUCTOR_NAME,
  type Callable,
  type FieldModel,
  type LibraryModel,
  type Parameter,
} from "../model/model.js";
import type { ConfigReport, Keys } from "./report.js";

/** What the config calls a Relax executable. Its functions are `Model.<name>`. */
export const EXECUTABLE = "Model";

export interface Entry<T> {
  name: string;
  model: T;
}

function membersOf<T extends { name: string }>(owner: string, members: T[]): Entry<T>[] {
  return members.map((model) => ({ name: `${owner}.${model.name}`, model }));
}

export function fieldsOf({ classes }: LibraryModel): Entry<FieldModel>[] {
  return classes.flatMap(({ typeKey, fields }) => membersOf(typeKey, fields));
}

/** The methods of classes, and the functions of modules and of the executable. */
export function methodsOf({ classes, modules, executable }: LibraryModel): Entry<Callable>[] {
  return [
    ...classes.flatMap(({ typeKey, methods }) => membersOf(typeKey, methods)),
    ...modules.flatMap(({ kind, functions }) => membersOf(kind, functions)),
    ...membersOf(EXECUTABLE, executable?.functions ?? []),
  ];
}

/** Overloads share a name. A constructor has JavaScript's name for it, and TVM-FFI's. */
export function callablesOf(library: LibraryModel): Entry<Callable>[] {
  const constructors = library.classes.flatMap(({ typeKey, constructors }) =>
    constructors.flatMap((model) =>
      ["constructor", CONSTRUCTOR_NAME].map((member) => ({ name: `${typeKey}.${member}`, model })),
    ),
  );
  const functions = library.functions.map((model) => ({ name: model.name, model }));
  return [...functions, ...methodsOf(library), ...constructors];
}

export function byName<T>(entries: Entry<T>[]): Map<string, T[]> {
  const groups = [...groupBy(entries, ({ name }) => name)];
  return new Map(groups.map(([name, group]) => [name, group.map(({ model }) => model)]));
}

/** What patterns and renames can name at the top of an SDK. */
export function registeredNames(library: LibraryModel): string[] {
  return [
    ...[...library.functions, ...library.enums].map(({ name }) => name),
    ...library.classes.map(({ typeKey }) => typeKey),
    ...library.modules.map(({ kind }) => kind),
    ...(library.executable ? [EXECUTABLE] : []),
    ...library.unbound.flatMap(({ name }) => name ?? []),
  ];
}

export function memberNames(library: LibraryModel): string[] {
  return [...fieldsOf(library), ...methodsOf(library)].map(({ name }) => name);
}

/**
 * The parameter that the last key names, in each overload that has it, with that overload's whole
 * list. One that C++ leaves unnamed is `arg` and its position from 0.
 */
export function findParameters(
  keys: Keys,
  overloads: Callable[],
  report: ConfigReport,
): { parameter: Parameter; list: Parameter[] }[] {
  const all = overloads.flatMap(({ signature }) =>
    (signature === "packed" ? [] : signature.parameters).map((parameter, index, list) => ({
      name: parameter.name ?? `arg${index}`,
      parameter,
      list,
    })),
  );
  const found = all.filter(({ name }) => name === keys.at(-1));
  const names = all.map(({ name }) => name);
  if (found.length === 0) report.unmatched(keys, names);
  return found;
}
