import type { Bindings, Declared, FunctionModel } from "../../model/model.js";
import { CONSTRUCTOR_NAME } from "../../model/model.js";
import { compareClass, compareMembers } from "./compare-classes.js";
import { compareCallable, type IsClass } from "./compare-types.js";
import { listLibrary } from "./list-library.js";
import type { Added, Listing, SetUp } from "./listing.js";
import { excuseLaterOverloads } from "./overloads.js";
import { pairUp, type Comparison } from "./pairing.js";
import { isBuiltIn } from "./schema-types.js";

export interface VerifyReport {
  /** False when anything differs, or is on one side only. */
  ok: boolean;
  comparisons: Comparison[];
}

export function isMismatch({ status }: Comparison): boolean {
  return status === "differs" || status === "not-in-library" || status === "not-in-sources";
}

export interface VerifyOptions {
  /** Whether to call the set-up functions that take no arguments, to see what they register. */
  callSetUps?: boolean;
}

/** Compares what the sources register with what the compiled library says of itself. */
export async function verifyLibrary(
  bindings: Bindings,
  files: string[],
  { callSetUps = true }: VerifyOptions = {},
): Promise<VerifyReport> {
  const listing = await listLibrary(files, { setUps: callSetUps ? setUpsOf(bindings) : [] });
  return compareWithListing(bindings, listing, files.length - 1);
}

/** `lastFile` is the index of the library itself among the files that were listed. */
export function compareWithListing(
  bindings: Bindings,
  listing: Listing,
  lastFile: number,
): VerifyReport {
  const typeKeys = new Set([...listing.types, ...bindings.classes].map(({ typeKey }) => typeKey));
  const isClass: IsClass = (typeKey) => typeKeys.has(typeKey);
  const { globals, types } = partToCompare(bindings, listing, lastFile);

  const functions = (linkage: FunctionModel["linkage"]): FunctionModel[] =>
    bindings.functions.filter((each) => each.linkage === linkage);
  const compareFunction = (ours: FunctionModel, { metadata }: { metadata: string }) =>
    compareCallable(ours, metadata, "function", isClass);
  const classes = bindings.classes.filter((each) => each.reflected && !isBuiltIn(each.typeKey));
  const typesByKey = new Map(types.map((type) => [type.typeKey, type]));

  const comparisons = [
    ...pairUp("function", functions("global"), globals, compareFunction),
    ...pairUp("export", functions("symbol"), listing.symbols, compareFunction),
    ...pairUp("class", classes.map(namedByKey), types.map(namedByKey), compareClass),
    ...classes.flatMap((model) => {
      const listed = typesByKey.get(model.typeKey);
      return listed ? excuseLaterOverloads(compareMembers(model, listed, isClass)) : [];
    }),
    ...bindings.modules.map((each) => unrecorded("module", each.kind, each)),
    ...bindings.enums.map((each) => unrecorded("enum", each.name, each)),
  ]
    .map(excuseUnbound(bindings))
    .map(excuseLateRegistration(bindings, listing));
  return { ok: !comparisons.some(isMismatch), comparisons };
}

/**
 * The sources must account for all of the last file, and of any earlier file that they are the
 * sources of. An earlier file with none of their names is a mere dependency.
 */
function partToCompare(
  bindings: Bindings,
  listing: Listing,
  lastFile: number,
): Pick<Listing, "globals" | "types"> {
  const globals = bindings.functions.filter(({ linkage }) => linkage === "global");
  const names = new Set(globals.map(({ name }) => name));
  const keys = new Set(bindings.classes.flatMap((each) => (each.reflected ? each.typeKey : [])));
  const known = new Set<Added>([
    ...listing.globals.filter(({ name }) => names.has(name)),
    ...listing.types.filter(({ typeKey }) => keys.has(typeKey)),
  ]);
  // A header that both include can reflect a dependency's class, so only globals claim a file.
  const claimed = listing.globals.flatMap((each) => (known.has(each) ? (each.file ?? []) : []));
  const files = new Set<number | undefined>([lastFile, ...claimed]);
  const counts = (each: Added): boolean => known.has(each) || files.has(each.file);
  return {
    globals: listing.globals.filter(counts),
    types: listing.types.filter((type) => type.reflected && counts(type)),
  };
}

function setUpsOf({ functions, classes }: Bindings): SetUp[] {
  const names = new Set([...functions, ...classes].flatMap((each) => each.registeredBy ?? []));
  return functions
    .filter(({ name }) => names.has(name))
    .filter(({ signature }) => signature !== "packed" && signature.parameters.length === 0)
    .map(({ name, linkage }) => ({ name, linkage }));
}

/** What a set-up function registers is not missing unless that function has run. */
function excuseLateRegistration(
  { functions, classes }: Bindings,
  { calledSetUps }: Listing,
): (comparison: Comparison) => Comparison {
  return (comparison) => {
    const { kind, name, status } = comparison;
    if (status !== "not-in-library") return comparison;
    const candidates = { function: functions, class: classes.map(namedByKey) };
    const found = kind === "function" || kind === "class" ? candidates[kind] : [];
    const setUps = found.find((each) => each.name === name)?.registeredBy ?? [];
    if (setUps.every((setUp) => calledSetUps.includes(setUp))) return comparison;
    const detail = `it exists only after a call of ${setUps.join(" or ")}`;
    return { ...comparison, status: "unchecked", detail };
  };
}

function namedByKey<T extends { typeKey: string }>(item: T): T & { name: string } {
  return { ...item, name: item.typeKey };
}

function unrecorded(kind: Comparison["kind"], name: string, { location }: Declared): Comparison {
  const detail = `a library records nothing about ${kind}s`;
  return { kind, name, status: "unchecked", detail, ...(location && { location }) };
}

function excuseUnbound({ unbound }: Bindings): (comparison: Comparison) => Comparison {
  const byName = new Map(unbound.map((each) => [each.name, each]));
  return (comparison) => {
    const { kind, name, status } = comparison;
    const known = byName.get(kind === "constructor" ? `${name}.${CONSTRUCTOR_NAME}` : name);
    if (status !== "not-in-sources" || !known) return comparison;
    const { reason, location } = known;
    return { kind, name, status: "unbound", detail: reason, ...(location && { location }) };
  };
}
