/**
 * A C++ expression, reduced to what it says about a function's parameters. Plain JSON.
 * A number is a constant (booleans are 0 and 1), and `null` is any value at all.
 */
export type Term = number | null | Operation;

export interface Operation {
  op: Operator;
  /** The index or name of a `parameter`, the name of a `field`, or the USR of a function. */
  name?: string;
  operands: Term[];
}

export type Operator =
  | keyof typeof ARITHMETIC
  | "&&"
  | "||"
  /** Condition, then, else. */
  | "choose"
  | "parameter"
  | "field"
  /** A struct: the values of the fields that `RECORDS[name]` lists. */
  | "record"
  /** What a function that another file defines gives for the operands. */
  | "result"
  /** Whether such a function accepts the operands. */
  | "accepts";

export const RECORDS: Record<string, string[] | undefined> = {
  DLDataType: ["code", "bits", "lanes"],
  DLDevice: ["device_type", "device_id"],
};

/** The parameter that stands for a method's object. */
export const SELF = "this";

/** Only on 0 to 2^31 - 1 do all of C++'s wider integer types agree; the rest is unknown. */
const LARGEST = 2 ** 31 - 1;
const MAX_OPERATIONS = 400;

const ARITHMETIC = {
  "==": (a: number, b: number) => Number(a === b),
  "!=": (a: number, b: number) => Number(a !== b),
  "<": (a: number, b: number) => Number(a < b),
  "<=": (a: number, b: number) => Number(a <= b),
  ">": (a: number, b: number) => Number(a > b),
  ">=": (a: number, b: number) => Number(a >= b),
  "+": (a: number, b: number) => a + b,
  "-": (a: number, b: number) => a - b,
  "*": (a: number, b: number) => a * b,
  "/": (a: number, b: number) => Math.trunc(a / b),
  "%": (a: number, b: number) => a % b,
  "&": (a: number, b: number) => a & b,
  "|": (a: number, b: number) => a | b,
  "<<": (a: number, b: number) => a * 2 ** b,
  ">>": (a: number, b: number) => Math.trunc(a / 2 ** b),
  /** A conversion to a type whose largest value is `b`. */
  fit: (a: number, b: number) => (a <= b ? a : NaN),
};

export function isBinaryOperator(op: string | undefined): op is Operator {
  return op !== undefined && (op === "&&" || op === "||" || Object.hasOwn(ARITHMETIC, op));
}

export function isOperation(term: Term | undefined): term is Operation {
  return typeof term === "object" && term !== null;
}

export function constant(value: number): Term {
  return value >= 0 && value <= LARGEST ? value : null;
}

/** A template's integer parameters go by their names. */
export function parameter(name: number | string): Term {
  return { op: "parameter", name: String(name), operands: [] };
}

export function field(of: Term, name: string): Term {
  return make("field", [of], name);
}

export function not(term: Term): Term {
  return make("==", [term, 0]);
}

/** Builds an operation, folding what is already decided. */
export function make(op: Operator, operands: Term[], name?: string): Term {
  const folded = fold(op, operands, name);
  if (folded !== undefined) return folded;
  const term: Operation = name === undefined ? { op, operands } : { op, name, operands };
  return sizeOf(term) > MAX_OPERATIONS ? null : term;
}

function fold(op: Operator, operands: Term[], name = ""): Term | undefined {
  const [a = null, b = null, c = null] = operands;
  switch (op) {
    case "parameter":
    case "record":
    case "result":
    case "accepts":
      return undefined;
    case "field":
      if (!isOperation(a)) return null;
      if (a.op !== "record") return undefined;
      return a.operands[RECORDS[a.name ?? ""]?.indexOf(name) ?? -1] ?? null;
    case "choose":
      if (typeof a === "number") return a ? b : c;
      return a === null ? null : undefined;
    case "&&":
    case "||": {
      const decisive = op === "||";
      const decides = (term: Term): boolean => typeof term === "number" && !!term === decisive;
      if (decides(a) || decides(b)) return Number(decisive);
      if (isOperation(a) || isOperation(b)) return undefined;
      return a === null || b === null ? null : Number(!decisive);
    }
    default:
      if (a === null || b === null) return null;
      return typeof a === "number" && typeof b === "number"
        ? constant(ARITHMETIC[op](a, b))
        : undefined;
  }
}

/** Rebuilds a term from its leaves up. `replace` sees operands that are already rebuilt. */
export function rewrite(term: Term, replace: (operation: Operation) => Term | undefined): Term {
  if (!isOperation(term)) return term;
  const operands = term.operands.map((operand) => rewrite(operand, replace));
  const replaced = replace({ ...term, operands });
  return replaced === undefined ? make(term.op, operands, term.name) : replaced;
}

/** Puts a call's arguments in place of the callee's parameters. */
export function substitute(term: Term, values: Term[], self: Term = null): Term {
  return rewrite(term, ({ op, name }) => {
    if (op !== "parameter") return undefined;
    return name === SELF ? self : (values[Number(name)] ?? null);
  });
}

/** A term's operations, outermost first. */
export function operationsOf(term: Term): Operation[] {
  return isOperation(term) ? [term, ...term.operands.flatMap(operationsOf)] : [];
}

export function contains(term: Term, op: Operator): boolean {
  return isOperation(term) && (term.op === op || term.operands.some((part) => contains(part, op)));
}

function sizeOf(term: Term): number {
  return isOperation(term) ? term.operands.reduce<number>((sum, part) => sum + sizeOf(part), 1) : 0;
}
