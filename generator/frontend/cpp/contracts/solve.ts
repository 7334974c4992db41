import type { TensorContract } from "../../../model/model.js";
import { DEVICE_TYPES, SCALAR_DTYPES } from "../../../model/dlpack-names.js";
import { isOperation, make, operationsOf, type Operation, type Term } from "./terms.js";

/** One value that a tensor's dtype, rank, device or contiguity may have. */
interface Candidate {
  value: Term;
  /** Absent when the candidate stands for values that no contract can list. */
  name?: string;
}

/** The values that facts are tried with, by the fact's name. */
type Values = Map<string, Term>;

interface Check {
  term: Term;
  facts: string[];
  evaluate: (values: Values) => Term;
}

const LARGEST_LISTED_RANK = 16;
const LARGEST_PROBED_RANK = 64;
const VECTOR_LANES = [2, 3, 4, 8, 16, 32, 64];
/** A type code, device type or lane count that DLPack leaves unassigned. */
const UNASSIGNED = 101;
/** How many joint values of the other facts in a check are tried. */
const MAX_COMBINATIONS = 32;

const dtype = (fields: Term[]): Term => make("record", fields, "DLDataType");
const device = (type: number, id: Term = null): Term => make("record", [type, id], "DLDevice");

/**
 * The contract of each parameter, by index, given terms that are all true whenever the function
 * returns. Every candidate value is tried, and dropped only if it makes some term false.
 */
export function solveContracts(demands: Term[]): Map<number, TensorContract> {
  const checks = demands.map((term) => ({ term, facts: factsIn(term), evaluate: compile(term) }));
  const remaining = new Map<string, Candidate[]>();
  const pending = new Set(checks.toSorted((a, b) => a.facts.length - b.facts.length));
  // A set's iterator also visits what is added meanwhile.
  for (const check of pending) {
    pending.delete(check);
    if (check.term === 0) return new Map();
    for (const fact of check.facts) {
      const before =
        remaining.get(fact) ??
        candidatesFor(
          fact,
          checks.filter(({ facts }) => facts.includes(fact)),
        );
      const others = combinations(check.facts, fact, remaining);
      const after = before.filter(({ value }) =>
        others.some((values) => check.evaluate(values.set(fact, value)) !== 0),
      );
      // A function that accepts nothing is a stub, or was misread.
      if (after.length === 0) return new Map();
      remaining.set(fact, after);
      if (after.length === before.length) continue;
      for (const other of checks) {
        if (other !== check && other.facts.length > 1 && other.facts.includes(fact)) {
          pending.add(other);
        }
      }
    }
  }
  return contractsFrom(remaining);
}

/** Whether the checks let a parameter be on a GPU other than the first. */
export function allowsSecondGpu(demands: Term[], index: number): boolean {
  const values = new Map([[`${index}.device`, device(DEVICE_TYPES.get("cuda") ?? 0, 1)]]);
  return demands.every((term) => compile(term)(values) !== 0);
}

/** Facts are named like `0.dtype`: the parameter's index, then the field. */
function factOf({ op, name, operands: [of] }: Operation): string | undefined {
  const isFact = op === "field" && isOperation(of) && of.op === "parameter";
  return isFact && /^(dtype|ndim|device|contiguous)$/.test(name ?? "")
    ? `${of.name}.${name}`
    : undefined;
}

function factsIn(term: Term): string[] {
  return [...new Set(operationsOf(term).flatMap((operation) => factOf(operation) ?? []))];
}

/** Prepares a term to be evaluated for many values of its facts. All else in it is unknown. */
function compile(term: Term): (values: Values) => Term {
  if (!isOperation(term)) return () => term;
  const { op, name } = term;
  const fact = factOf(term);
  if (fact !== undefined) return (values) => values.get(fact) ?? null;
  if (op === "parameter") return () => null;
  const operands = term.operands.map(compile);
  return (values) =>
    make(
      op,
      operands.map((operand) => operand(values)),
      name,
    );
}

function combinations(
  facts: string[],
  except: string,
  remaining: Map<string, Candidate[]>,
): Values[] {
  let joint: Values[] = [new Map()];
  for (const fact of facts) {
    const candidates = remaining.get(fact);
    if (fact === except || !candidates?.every(({ name }) => name !== undefined)) continue;
    if (joint.length * candidates.length > MAX_COMBINATIONS) continue;
    joint = joint.flatMap((values) =>
      candidates.map(({ value }) => new Map(values).set(fact, value)),
    );
  }
  return joint;
}

function dtypesFor(fact: string, checks: Check[]): Candidate[] {
  return [...SCALAR_DTYPES].flatMap(([name, [code, bits]]) => {
    const anyLanes = new Map([[fact, dtype([code, bits, null])]]);
    if (checks.some(({ evaluate }) => evaluate(anyLanes) === 0)) return [];
    return [1, ...VECTOR_LANES, UNASSIGNED].map((lanes) => ({
      name: lanes === 1 ? name : `${name}x${lanes}`,
      value: dtype([code, bits, lanes]),
    }));
  });
}

const UNLISTED_DTYPES = [...new Set([...SCALAR_DTYPES.values()].map(([, bits]) => bits))].map(
  (bits) => ({ value: dtype([UNASSIGNED, bits, 1]) }),
);

function candidatesFor(fact: string, checks: Check[]): Candidate[] {
  if (fact.endsWith(".dtype")) return [...dtypesFor(fact, checks), ...UNLISTED_DTYPES];
  if (fact.endsWith(".contiguous")) return [{ value: 0 }, { value: 1, name: "contiguous" }];
  if (fact.endsWith(".device")) {
    const known = [...DEVICE_TYPES].map(([name, type]) => ({ name, value: device(type) }));
    return [...known, { value: device(UNASSIGNED) }];
  }
  const constants = checks
    .flatMap(({ term }) => operationsOf(term))
    .flatMap(({ operands }) => operands.filter((operand) => typeof operand === "number"))
    .filter((value) => value >= LARGEST_PROBED_RANK);
  const ranks = new Set([
    ...Array(LARGEST_PROBED_RANK + 1).keys(),
    ...constants.flatMap((value) => [value, value + 1]),
  ]);
  return [...ranks].map((rank) => ({
    value: rank,
    name: rank <= LARGEST_LISTED_RANK ? String(rank) : undefined,
  }));
}

function contractsFrom(remaining: Map<string, Candidate[]>): Map<number, TensorContract> {
  const contracts = new Map<number, TensorContract>();
  const listed = (fact: string): string[] | undefined => {
    const names = remaining.get(fact)?.map(({ name }) => name);
    return names?.every((name) => name !== undefined) ? names : undefined;
  };
  for (const index of new Set([...remaining.keys()].map((fact) => parseInt(fact)))) {
    const [dtypes, ranks, devices, contiguous] = ["dtype", "ndim", "device", "contiguous"].map(
      (name) => listed(`${index}.${name}`),
    );
    const contract: TensorContract = {
      ...(dtypes && { dtypes: withoutUncheckedLanes(dtypes) }),
      ...(ranks && { ranks: ranks.map(Number) }),
      ...(devices && { devices }),
      ...(contiguous && { contiguous: true }),
    };
    if (Object.keys(contract).length > 0) contracts.set(index, contract);
  }
  return contracts;
}

/** A check of `code` and `bits` alone means the scalar, or as many as are packed into a byte. */
function withoutUncheckedLanes(names: string[]): string[] {
  return [...SCALAR_DTYPES].flatMap(([scalar, [, bits]]) => {
    const family = names.filter((name) => name === scalar || name.startsWith(`${scalar}x`));
    const unchecked = family.includes(scalar) && family.includes(`${scalar}x${UNASSIGNED}`);
    return unchecked
      ? family.filter((name) => [scalar, `${scalar}x${8 / bits}`].includes(name))
      : family;
  });
}
