/**
 * A C++ expression, reduced to what it says about a function's parameters. Plain JSON.
 * A number is a constant (booleans are 0 and 1), and `null` is an unknown value.
 */
export type Term = number | null | Operation;

export interface Operation {
  op: Operator;
  /**
   * The index or name of a `parameter`, the name of a `field` or `symbol`, the USR of a function,
   * or the variable that holds an `item`.
   */
  name?: string;
  operands: Term[];
}

export type Operator =
  | keyof typeof ARITHMETIC
  | "&&"
  | "||"
  /** Condition, then, else. */
  | "choose"
  /** Minus the operand. Only an axis makes use of it. */
  | "negative"
  | "parameter"
  /** An object that takes the first value it meets. Terms read it like a tensor. */
  | "symbol"
  | "field"
  /** Of a tuple, a list or a tensor's `shape`: the sequence, then the index. */
  | "item"
  /** A tuple or an initializer list. */
  | "list"
  /** A struct: the values of the fields that `RECORDS[name]` lists. */
  | "record"
  /** Whether the host can read through the operand, a pointer. */
  | "readable"
  /** What a function that another file defines returns for the operands. */
  | "result"
  /** Whether such a function may return at all for the operands. */
  | "accepts";

export const RECORDS: Record<string, string[] | undefined> = {
  DLDataType: ["code", "bits", "lanes"],
  DLDevice: ["device_type", "device_id"],
};

/** The parameter that stands for a method's object. */
export const SELF = "this";

/** Loops over axes, and comparisons of shapes, are written out for this many. */
const UNROLLED = [0, 1, 2, 3, 4, 5, 6, 7];

/** Only on 0 to 2^31 - 1 do all of C++'s wider integer types agree; the rest is unknown. */
const LARGEST = 2 ** 31 - 1;
const MAX_OPERATIONS = 8000;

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

/** The operands of a term, if it is that operation. */
export function operandsOf(
  term: Term | undefined,
  op: Operator,
  name?: string,
): Term[] | undefined {
  const matches = isOperation(term) && term.op === op && (name === undefined || term.name === name);
  return matches ? term.operands : undefined;
}

export function isExtent(term: Term): term is Operation {
  return operandsOf(operandsOf(term, "item")?.[0], "field", "shape") !== undefined;
}

export function isTruthValue(term: Term): boolean {
  return isOperation(term) && /^([<>]=?|[=!]=|&&|\|\|)$/.test(term.op);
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

export function item(sequence: Term, index: Term): Term {
  return make("item", [sequence, index]);
}

export function not(term: Term): Term {
  return make("==", [term, 0]);
}

/** Of two `DLDataType`s or two `DLDevice`s. */
export function equalRecords(record: string, a: Term, b: Term): Term {
  return (RECORDS[record] ?? [])
    .map((name) => make("==", [field(a, name), field(b, name)]))
    .reduce((all, one) => make("&&", [all, one]));
}

export function equalSequences(a: Term, b: Term): Term {
  const length = field(a, "length");
  const items = forEachIndex(length, (index) => make("==", [item(a, index), item(b, index)]));
  const rest = make("||", [make("<=", [length, UNROLLED.length]), null]);
  return make("&&", [make("==", [length, field(b, "length")]), make("&&", [items, rest])]);
}

/** That `test` holds for each of the first few indexes that are below `end`. */
export function forEachIndex(end: Term, test: (index: number) => Term): Term {
  return UNROLLED.map((index) => make("||", [make(">=", [index, end]), test(index)])).reduce(
    (all, one) => make("&&", [all, one]),
  );
}

/**
 * `&&` for conditions that only have to be necessary ones. There, an unknown condition says as
 * little as a true one, and so does leaving one out.
 */
export function allOf(...terms: Term[]): Term {
  return terms.reduce((a, b) => {
    if (a === 0 || b === 0) return 0;
    if (!isOperation(a) || !isOperation(b)) return [a, b].find(isOperation) ?? 1;
    return make("&&", [a, b]) ?? (sizeOf(a) > sizeOf(b) ? a : b);
  }, 1);
}

/** `||` for such conditions. */
export function anyOf(...terms: Term[]): Term {
  return terms.reduce((a, b) => {
    if (a === 0 || b === 0 || a === b) return (a === 0 ? b : a) ?? 1;
    return isOperation(a) && isOperation(b) ? (make("||", [a, b]) ?? 1) : 1;
  }, 0);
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
    case "symbol":
    case "list":
    case "record":
    case "result":
    case "accepts":
      return undefined;
    case "field":
      return foldField(a, name);
    case "item":
      if (!isOperation(a) || b === null) return null;
      return a.op === "list" && typeof b === "number" ? (a.operands[b] ?? null) : undefined;
    case "negative":
      return a === null || a === 0 ? a : undefined;
    case "readable": {
      const [tensor] = operandsOf(a, "field", "data") ?? [];
      if (tensor) return field(tensor, "host");
      return operandsOf(a, "parameter") || operandsOf(a, "result") ? undefined : null;
    }
    case "choose":
      if (typeof a === "number") return a ? b : c;
      return a === null ? null : undefined;
    case "&&":
    case "||": {
      const decisive = op === "||";
      const decides = (term: Term): boolean => typeof term === "number" && !!term === decisive;
      if (decides(a) || decides(b)) return Number(decisive);
      if (typeof a === "number" && isTruthValue(b)) return b;
      if (typeof b === "number" && isTruthValue(a)) return a;
      if (isOperation(a) || isOperation(b)) return undefined;
      return a === null || b === null ? null : Number(!decisive);
    }
    default:
      if (a === null || b === null) return null;
      if (op === "<" && b === 0 && isExtent(a)) return 0;
      return typeof a === "number" && typeof b === "number"
        ? constant(ARITHMETIC[op](a, b))
        : undefined;
  }
}

function foldField(of: Term, name: string): Term | undefined {
  if (!isOperation(of)) return null;
  if (of.op === "record") return of.operands[RECORDS[of.name ?? ""]?.indexOf(name) ?? -1] ?? null;
  if (name !== "length") return undefined;
  const [tensor] = operandsOf(of, "field", "shape") ?? [];
  return tensor ? field(tensor, "ndim") : operandsOf(of, "list")?.length;
}

/** Rebuilds a term from its leaves up. `replace` sees operands that are already rebuilt. */
export function rewrite(term: Term, replace: (operation: Operation) => Term | undefined): Term {
  if (!isOperation(term)) return term;
  const operands = term.operands.map((operand) => rewrite(operand, replace));
  const replaced = replace({ ...term, operands });
  return replaced === undefined ? make(term.op, operands, term.name) : replaced;
}

/**
 * Puts a call's arguments in place of the callee's parameters. Each call has its own copy of the
 * callee's symbols, so `call` must differ between calls. Without it they become unknown.
 */
export function substitute(term: Term, values: Term[], self: Term = null, call?: number): Term {
  return rewrite(term, ({ op, name }) => {
    if (op === "symbol") return call === undefined ? null : make(op, [], `${name}#${call}`);
    if (op !== "parameter") return undefined;
    return name === SELF ? self : (values[Number(name)] ?? null);
  });
}

/** A term's operations, outermost first. */
export function operationsOf(term: Term): Operation[] {
  const found = isOperation(term) ? [term] : [];
  for (const { operands } of found) found.push(...operands.filter(isOperation));
  return found;
}

export function contains(term: Term, op: Operator): boolean {
  return isOperation(term) && (term.op === op || term.operands.some((part) => contains(part, op)));
}

const sizes = new WeakMap<Operation, number>();

function sizeOf(term: Term): number {
  if (!isOperation(term)) return 0;
  const size = sizes.get(term) ?? term.operands.reduce<number>((sum, t) => sum + sizeOf(t), 1);
  sizes.set(term, size);
  return size;
}
