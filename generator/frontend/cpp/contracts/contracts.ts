import { append } from "../../../model/collections.js";
import type { SharedProperties, TensorContract } from "../../../model/contract.js";
import { unusedName } from "../../../model/stated-contracts.js";
import type { FfiType } from "../../../model/types.js";
import type { Candidate, Property } from "./candidates.js";
import type { Knowledge } from "./knowledge.js";
import { COMPONENTS, pathOf, Solver } from "./solver.js";
import { isOperation, operationsOf, type Term } from "./terms.js";

/** A tensor among the arguments. */
interface Tensor {
  path: string;
  /** The paths of the optionals that it is in. */
  optionals: string[];
  contract: TensorContract;
}

/** A place in a contract where a variable may go. */
interface Slot {
  kind: keyof SharedProperties | "extent";
  /** The paths of the values that make it up. */
  paths: string[];
  fill(variable: string): void;
}

const HOST_DEVICES = ["cpu", "cuda_host", "cuda_managed", "rocm_host"];
const INITIALS = { dtype: "T", rank: "R", device: "D", deviceId: "I" };

/**
 * The contract of each parameter, given a term that is true whenever the function returns. The
 * term's parameter `i + shift` has the type `types[i]`.
 */
export function solveContracts(
  precondition: Term,
  types: FfiType[],
  shift: number,
): (TensorContract | undefined)[] {
  const tensors: Tensor[] = [];
  const contracts = types.map((type, index) =>
    blankContract(type, `${index + shift}`, [], tensors),
  );
  if (!isOperation(precondition) || tensors.length === 0) return [];
  const solver = new Solver(precondition);
  const required = tensors.filter(({ optionals }) => optionals.length === 0);
  const present = required.map(({ path }) => path);
  const always = solver.solve(present);
  // A function that accepts nothing is a stub, or was misread.
  if (!always) return [];

  const groups = new Map<string, Slot[]>();
  const requiredSlots: Slot[] = [];
  const keyOf = ({ kind, paths }: Slot, known: Knowledge): string =>
    [kind, ...paths.map((path) => known.find(path))].join(" ");
  const solutions = new Map<Tensor, Knowledge>(required.map((tensor) => [tensor, always]));
  for (const tensor of tensors.filter(({ optionals }) => optionals.length > 0)) {
    const known = solver.solve([...present, ...tensor.optionals]);
    if (known) solutions.set(tensor, known);
  }
  const mentioned = [...new Set(solutions.values())].flatMap(({ paths }) => paths);
  for (const [tensor, known] of solutions) {
    const isRequired = known === always;
    addFacts(tensor, known, solver.universe);
    for (const slot of slotsOf(tensor, known, mentioned)) {
      if (isRequired) requiredSlots.push(slot);
      // What holds only when an optional tensor is given must not relate two other tensors.
      const anchor = requiredSlots.find((other) => keyOf(other, known) === keyOf(slot, known));
      append(groups, anchor ? keyOf(anchor, always) : `${tensor.path} ${keyOf(slot, known)}`, slot);
    }
  }
  nameVariables(
    [...groups.values()].filter(({ length }) => length > 1),
    precondition,
    always,
  );
  for (const { contract } of tensors) contract.extents?.sort((a, b) => a.axis - b.axis);
  return contracts.map((contract) => (saysSomething(contract) ? contract : undefined));
}

function blankContract(
  type: FfiType,
  path: string,
  optionals: string[],
  found: Tensor[],
): TensorContract {
  if (type.kind === "optional") return blankContract(type.value, path, [...optionals, path], found);
  if (type.kind === "tuple") {
    return {
      elements: type.elements.map((each, i) =>
        blankContract(each, `${path}.${i}`, optionals, found),
      ),
    };
  }
  const contract = {};
  if (type.kind === "tensor") found.push({ path, optionals, contract });
  return contract;
}

function saysSomething(contract: TensorContract): boolean {
  return contract.elements?.some(saysSomething) ?? Object.keys(contract).length > 0;
}

function addFacts(
  { path, contract }: Tensor,
  known: Knowledge,
  universe: Record<Property, Candidate[]>,
): void {
  const listed = (property: Property, key: "name" | "lane" = "name"): string[] | undefined => {
    const possible = new Set(known.candidates.get(`${path}.${property}`) ?? universe[property]);
    const names = universe[property].filter((each) => possible.has(each)).map((each) => each[key]);
    return names.every((name) => name !== undefined) ? [...new Set(names)] : undefined;
  };
  const [dtypes, ranks, devices] = [listed("dtype"), listed("ndim"), listed("device")];
  const laneDTypes = dtypes ? undefined : listed("dtype", "lane");
  // Where the function has settled the device, it knows better: managed memory may say `cuda`.
  const isDeviceOpen =
    !devices || new Set(devices.map((each) => HOST_DEVICES.includes(each))).size > 1;
  Object.assign(contract, {
    ...(dtypes && { dtypes }),
    ...(laneDTypes && { laneDTypes }),
    ...(ranks && { ranks: ranks.map(Number) }),
    ...(devices && { devices }),
    ...(listed("contiguous") && { contiguous: true }),
    ...(listed("host") && isDeviceOpen && { hostMemory: true }),
  });
}

/** Also adds the constant extents. A property that has one possible value needs no variable. */
function slotsOf({ path, contract }: Tensor, known: Knowledge, mentioned: string[]): Slot[] {
  const shared = (kind: keyof SharedProperties, paths: string[], values?: unknown[]): Slot[] => {
    const fill = (variable: string): void =>
      void (contract.same = { ...contract.same, [kind]: variable });
    return values?.length === 1 ? [] : [{ kind, paths, fill }];
  };
  const pathsOf = (property: Property): string[] =>
    (COMPONENTS[property] ?? []).map((component) => `${path}.${property}${component}`);
  const slots = [
    ...shared("dtype", pathsOf("dtype"), contract.dtypes),
    ...shared("rank", pathsOf("ndim"), contract.ranks),
    ...shared("device", pathsOf("device"), contract.devices),
    ...shared("deviceId", [`${path}.device.device_id`]),
  ];
  const prefix = `${path}.shape.`;
  const axesIn = (paths: string[]): number[] =>
    paths.flatMap((each) => (each.startsWith(prefix) ? Number(each.slice(prefix.length)) : []));
  const { ranks } = contract;
  const exists = (axis: number): boolean =>
    ranks?.every((rank) => axis < rank && axis >= -rank) ?? false;
  // An axis that only an optional tensor's checks read need not exist when that is left out.
  const axes = new Set([...axesIn(known.paths), ...axesIn(mentioned).filter(exists)]);
  for (const axis of [...axes].filter(Number.isInteger).sort((a, b) => a - b)) {
    if (ranks?.length === 1 && (axis < 0 || !exists(axis))) continue;
    const fill = (size: string | number): void =>
      void (contract.extents ??= []).push({ axis, size });
    const size = known.constantOf(prefix + axis);
    if (size === undefined) slots.push({ kind: "extent", paths: [prefix + axis], fill });
    else fill(size);
  }
  return slots;
}

/** An extent takes the name of a C++ variable or symbol that holds it, or else a free letter. */
function nameVariables(groups: Slot[][], precondition: Term, known: Knowledge): void {
  const labels = new Map<string, string>();
  for (const operation of operationsOf(precondition)) {
    const path = operation.op === "item" ? pathOf(operation) : undefined;
    const label = path && (/^\$(\w+)#/.exec(path)?.[1] ?? operation.name);
    if (!label || !/^[A-Za-z]\w*$/.test(label) || labels.has(known.find(path))) continue;
    labels.set(known.find(path), label);
  }
  const taken = new Map<string, string[]>();
  for (const group of groups) {
    const [
      {
        kind,
        paths: [path = ""],
      },
    ] = group as [Slot];
    const used = taken.get(kind) ?? [];
    const letter = [..."abcdefghijkmnpqrstuvwxyz"].find(
      (each) => ![...used, ...labels.values()].includes(each),
    );
    const wanted =
      kind === "extent" ? (labels.get(known.find(path)) ?? letter ?? "a") : INITIALS[kind];
    const variable = unusedName(wanted, used);
    append(taken, kind, variable);
    group.forEach((slot) => slot.fill(variable));
  }
}
