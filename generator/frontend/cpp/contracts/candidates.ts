import { DEVICE_TYPES, SCALAR_DTYPES } from "@ffi-gen/runtime/internal";
import { contains, make, operationsOf, type Term } from "./terms.js";

/** The properties of a tensor that have few enough values to try them all. */
export const PROPERTIES = ["dtype", "ndim", "device", "contiguous", "host", "present"] as const;
export type Property = (typeof PROPERTIES)[number];

/** One value that a property may have. */
export interface Candidate {
  value: Term;
  /** Absent when the candidate represents values that no contract can list. */
  name?: string;
  /** Of a dtype: the name of one lane's. */
  lane?: string;
}

const LARGEST_LISTED_RANK = 16;
const LARGEST_TRIED_RANK = 64;
const LARGEST_LISTED_LANES = 8;
/** A type code, device type or lane count that DLPack leaves unassigned. */
const UNASSIGNED = 101;
const TRIED_LANES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 32, 64, UNASSIGNED];

const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

export function deviceTerm(type: number, id: Term = null): Term {
  return make("record", [type, id], "DLDevice");
}

/** Every value that could make a difference to `condition`. */
export function candidatesFor(condition: Term): Record<Property, Candidate[]> {
  const tests = operationsOf(condition).filter(
    (each) => !contains(each, "&&") && !contains(each, "||"),
  );
  // The constants that a field is compared with, and the numbers just above them.
  const constantsWith = (name: string, largest: number): number[] =>
    tests
      .filter((test) => operationsOf(test).some((part) => part.name === name))
      .flatMap(({ operands }) => operands.filter((operand) => typeof operand === "number"))
      .flatMap((value) => [value, value + 1])
      .filter((value) => value > 0 && value <= largest);
  const unassigned = (name: string, assigned: number[]): number[] =>
    [...new Set([UNASSIGNED, ...constantsWith(name, 0xff)])].filter((n) => !assigned.includes(n));
  const scalars = [...SCALAR_DTYPES.values()];
  const ranks = new Set([...range(0, LARGEST_TRIED_RANK), ...constantsWith("ndim", Infinity)]);
  const lanes = new Set([...TRIED_LANES, ...constantsWith("lanes", 0xffff)]);
  const widths = new Set([...scalars.map(([, bits]) => bits), ...constantsWith("bits", 0xff)]);
  const custom = unassigned(
    "code",
    scalars.map(([code]) => code),
  ).flatMap((code) => [...widths].map((bits) => ({ value: dtypeTerm(code, bits, 1) })));
  const truths = [{ value: 0 }, { value: 1, name: "true" }];
  return {
    dtype: [...namedDTypes([...lanes]), ...custom],
    ndim: [...ranks].map((value) => ({
      value,
      name: value <= LARGEST_LISTED_RANK ? String(value) : undefined,
    })),
    device: [
      ...[...DEVICE_TYPES].map(([name, type]) => ({ name, value: deviceTerm(type) })),
      ...unassigned("device_type", [...DEVICE_TYPES.values()]).map((type) => ({
        value: deviceTerm(type),
      })),
    ],
    contiguous: truths,
    host: truths,
    present: truths,
  };
}

function dtypeTerm(...fields: number[]): Term {
  return make("record", fields, "DLDataType");
}

function namedDTypes(laneCounts: number[]): Candidate[] {
  return [...SCALAR_DTYPES].flatMap(([lane, [code, bits]]) =>
    laneCounts.map((lanes) => ({
      value: dtypeTerm(code, bits, lanes),
      lane,
      name: lanes > LARGEST_LISTED_LANES ? undefined : lanes === 1 ? lane : `${lane}x${lanes}`,
    })),
  );
}
