import { DEVICE_TYPES, SCALAR_DTYPES } from "@ffi-gen/runtime/internal";
import { contains, make, operationsOf, type Operation, type Term } from "./terms.js";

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

const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

export function deviceTerm(type: number, id: Term = null): Term {
  return make("record", [type, id], "DLDevice");
}

/** Every value that could make a difference to `condition`. */
export function candidatesFor(condition: Term): Record<Property, Candidate[]> {
  const operations = operationsOf(condition);
  const mentions = (name: string) => (operation: Operation) =>
    !contains(operation, "&&") && operationsOf(operation).some((part) => part.name === name);
  const constantsWith = (name: string, largest: number): number[] =>
    operations
      .filter(({ op }) => op !== "&&" && op !== "||")
      .filter(mentions(name))
      .flatMap(({ operands }) => operands.filter((operand) => typeof operand === "number"))
      .flatMap((value) => [value, value + 1])
      .filter((value) => value > 0 && value <= largest);
  const ranks = new Set([...range(0, LARGEST_TRIED_RANK), ...constantsWith("ndim", Infinity)]);
  const lanes = new Set([
    ...range(1, 9),
    16,
    32,
    64,
    UNASSIGNED,
    ...constantsWith("lanes", 0xffff),
  ]);
  const truths = [{ value: 0 }, { value: 1, name: "true" }];
  return {
    dtype: dtypes([...lanes]),
    ndim: [...ranks].map((value) => ({
      value,
      name: value <= LARGEST_LISTED_RANK ? String(value) : undefined,
    })),
    device: [
      ...[...DEVICE_TYPES].map(([name, type]) => ({ name, value: deviceTerm(type) })),
      { value: deviceTerm(UNASSIGNED) },
    ],
    contiguous: truths,
    host: truths,
    present: truths,
  };
}

function dtypes(laneCounts: number[]): Candidate[] {
  const dtype = (...fields: number[]): Term => make("record", fields, "DLDataType");
  const known = [...SCALAR_DTYPES].flatMap(([lane, [code, bits]]) =>
    laneCounts.map((lanes) => ({
      value: dtype(code, bits, lanes),
      lane,
      name: lanes > LARGEST_LISTED_LANES ? undefined : lanes === 1 ? lane : `${lane}x${lanes}`,
    })),
  );
  const widths = new Set([...SCALAR_DTYPES.values()].map(([, bits]) => bits));
  return [...known, ...[...widths].map((bits) => ({ value: dtype(UNASSIGNED, bits, 1) }))];
}
