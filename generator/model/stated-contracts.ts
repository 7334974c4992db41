import type { Extent, SharedProperties, TensorContract } from "./contract.js";
import { DEVICE_TYPES, parseDType, SCALAR_DTYPES } from "@ffi-gen/runtime/internal";
import type { Parameter } from "./model.js";
import type { FfiType } from "./types.js";

/** What a doc tag or the config says about one parameter. */
export interface StatedContract extends Pick<
  TensorContract,
  "dtypes" | "ranks" | "devices" | "contiguous"
> {
  /** Constants, and names shared across the signature. `_` is any extent, `...` any axes. */
  shape?: (number | string)[];
  /** Each of these is the name of another tensor parameter. */
  sameDTypeAs?: string;
  sameDeviceAs?: string;
  sameRankAs?: string;
}

/** A stated contract that cannot be right. The caller adds its location. */
export class ContractError extends Error {
  override readonly name = "ContractError";
}

const LARGEST_RANK = 64;

const RELATIONS = [
  ["sameDTypeAs", "dtype", "T"],
  ["sameRankAs", "rank", "R"],
  ["sameDeviceAs", "device", "D"],
  ["sameDeviceAs", "deviceId", "I"],
] as const;

/** Whether a contract can be stated for a parameter of this type. */
export function isTensorOrOptional(type: FfiType): boolean {
  return (type.kind === "optional" ? type.value : type).kind === "tensor";
}

/**
 * Adds a statement about `target` to the contracts of its signature; both must then hold. Throws a
 * `ContractError`, and changes nothing, if the statement is invalid or no call could satisfy it.
 * A parameter that C++ leaves unnamed is called `arg` and its position from 0.
 */
export function addStatedContract(
  parameters: Parameter[],
  target: Parameter,
  stated: StatedContract,
): void {
  const drafts = parameters.map(({ contract }) => structuredClone(contract ?? {}));
  const draftOf = (name: string): TensorContract => {
    const index = parameters.findIndex((each, i) => (each.name ?? `arg${i}`) === name);
    const [parameter, draft] = [parameters[index], drafts[index]];
    if (!parameter || !draft) throw new ContractError(`there is no parameter "${name}"`);
    if (!isTensorOrOptional(parameter.type)) throw new ContractError(`${name} is not a tensor`);
    return draft;
  };
  const own = draftOf(target.name ?? `arg${parameters.indexOf(target)}`);
  if (Object.values(stated).every((value) => value === undefined)) {
    throw new ContractError("it states no fact");
  }
  validate(stated);
  const all = drafts.flatMap(withElements);

  narrow(own, stated);
  for (const [key, property, initial] of RELATIONS) {
    const other = stated[key];
    if (other !== undefined) share(all, [own, draftOf(other)], property, initial);
  }
  if (stated.shape) addShape(all, own, stated.shape);
  own.stated = true;
  propagate(all);

  drafts.forEach((draft, index) => {
    const parameter = parameters[index];
    if (withElements(draft).some((each) => each.stated)) draft.stated = true;
    if (parameter && Object.keys(draft).length > 0) parameter.contract = draft;
  });
}

function withElements(contract: TensorContract): TensorContract[] {
  return [contract, ...(contract.elements ?? []).flatMap(withElements)];
}

function validate({ dtypes, ranks, devices, shape = [] }: StatedContract): void {
  const isRank = (rank: number): boolean =>
    Number.isInteger(rank) && rank >= 0 && rank <= LARGEST_RANK;
  validateList("dtype", dtypes, parseDType, SCALAR_DTYPES.keys());
  validateList("rank", ranks, isRank, [`0 to ${LARGEST_RANK}`]);
  validateList("device type", devices, (name) => DEVICE_TYPES.has(name), DEVICE_TYPES.keys());
  for (const size of shape) {
    const isValid =
      typeof size === "number"
        ? Number.isSafeInteger(size) && size >= 0
        : /^([A-Za-z_]\w*|\.\.\.)$/.test(size);
    if (!isValid) throw new ContractError(`${JSON.stringify(size)} is not an extent or a name`);
  }
  if (shape.indexOf("...") !== shape.lastIndexOf("...")) {
    throw new ContractError('a shape can have only one "..."');
  }
}

function validateList<T>(
  kind: string,
  values: T[] | undefined,
  isValid: (value: T) => unknown,
  choices: Iterable<string>,
): void {
  if (values?.length === 0) throw new ContractError(`it lists no ${kind}`);
  const invalid = values?.find((value) => !isValid(value));
  if (invalid === undefined) return;
  const all = [...choices].join(", ");
  throw new ContractError(`${JSON.stringify(invalid)} is not a ${kind} (there are ${all})`);
}

function narrow(
  contract: TensorContract,
  { dtypes, ranks, devices, contiguous }: StatedContract,
): void {
  if (dtypes) {
    const lanes = contract.laneDTypes;
    const passes = (name: string): boolean => lanes?.includes(name.replace(/x\d+$/, "")) ?? false;
    const known = lanes ? [...lanes, ...dtypes.filter(passes)] : contract.dtypes;
    contract.dtypes = intersect("dtype", dtypes, known);
    delete contract.laneDTypes;
  }
  if (ranks) contract.ranks = intersect("rank", ranks, contract.ranks);
  if (devices) contract.devices = intersect("device type", devices, contract.devices);
  if (contiguous) contract.contiguous = true;
}

function intersect<T>(kind: string, stated: T[], known: T[] | undefined): T[] {
  const both = [...new Set(stated)].filter((value) => known?.includes(value) ?? true);
  if (both.length > 0) return both;
  throw new ContractError(
    `it asks for ${kind} ${stated.join(" or ")}, but the function requires ${known?.join(" or ")}`,
  );
}

/** Gives the tensors, and all that already share the property with one of them, one variable. */
function share(
  all: TensorContract[],
  tensors: TensorContract[],
  property: keyof SharedProperties,
  initial: string,
): void {
  const merged = tensors.flatMap(({ same }) => same?.[property] ?? []);
  const taken = all.map(({ same }) => same?.[property]);
  const variable = merged[0] ?? unusedName(initial, taken);
  for (const contract of all) {
    if (tensors.includes(contract) || merged.includes(contract.same?.[property] ?? "")) {
      contract.same = { ...contract.same, [property]: variable };
    }
  }
}

/** `name`, or else the first of `name2`, `name3` and so on that is not taken. */
export function unusedName(name: string, taken: unknown[]): string {
  let candidate = name;
  for (let count = 2; taken.includes(candidate); count++) candidate = `${name}${count}`;
  return candidate;
}

function addShape(all: TensorContract[], own: TensorContract, shape: (number | string)[]): void {
  const ellipsis = shape.indexOf("...");
  if (ellipsis < 0) narrow(own, { ranks: [shape.length] });
  const added = shape.flatMap((size, index): Extent[] => {
    const axis = ellipsis >= 0 && index > ellipsis ? index - shape.length : index;
    return size === "_" || size === "..." ? [] : [{ axis, size }];
  });
  own.extents = [...added, ...(own.extents ?? [])];
  mergeExtents(all, own);
}

/** Leaves one extent for each axis. Where two meet, a constant or else the first name wins. */
function mergeExtents(all: TensorContract[], contract: TensorContract): void {
  if (!contract.extents) return;
  const [rank, anotherRank] = contract.ranks ?? [];
  const byAxis = new Map<number, Extent>();
  for (const extent of contract.extents) {
    if (rank !== undefined && anotherRank === undefined) {
      if (extent.axis >= rank || extent.axis < -rank) {
        throw new ContractError(`a tensor of rank ${rank} has no axis ${extent.axis}`);
      }
      if (extent.axis < 0) extent.axis += rank;
    }
    const first = byAxis.get(extent.axis);
    if (first) equate(all, first.size, extent.size);
    else byAxis.set(extent.axis, extent);
  }
  contract.extents = [...byAxis.values()].sort((a, b) => a.axis - b.axis);
  if (byAxis.size === 0) delete contract.extents;
}

function equate(all: TensorContract[], a: Extent["size"], b: Extent["size"]): void {
  if (a === b) return;
  const [kept, replaced] = typeof b === "number" ? [b, a] : [a, b];
  if (typeof replaced === "number") {
    throw new ContractError(`it asks for extent ${a}, but the function requires ${b}`);
  }
  for (const extent of all.flatMap(({ extents = [] }) => extents)) {
    if (extent.size === replaced) extent.size = kept;
  }
}

/** Marks the tensors that share a variable with a stated one, and rejects impossible relations. */
function propagate(all: TensorContract[]): void {
  for (const contract of all) mergeExtents(all, contract);
  const variablesOf = ({ same = {}, extents = [] }: TensorContract): string[] => [
    ...Object.entries(same).map(([property, name]) => `${property} ${name}`),
    ...extents.flatMap(({ size }) => (typeof size === "string" ? size : [])),
  ];
  const marked = new Set(all.filter(({ stated }) => stated));
  // A set's iterator also visits what is added meanwhile.
  for (const contract of marked) {
    contract.stated = true;
    const variables = variablesOf(contract);
    for (const other of all) {
      const shared = variablesOf(other).filter((variable) => variables.includes(variable));
      if (shared.length > 0) marked.add(other);
      // On a copy, because an optional tensor that is left out does not narrow the other one.
      const shares = (property: string): boolean =>
        shared.some((v) => v.startsWith(`${property} `));
      narrow(structuredClone(contract), {
        dtypes: shares("dtype") ? other.dtypes : undefined,
        ranks: shares("rank") ? other.ranks : undefined,
        devices: shares("device") ? other.devices : undefined,
      });
    }
  }
}
