import type { Type } from "../../clang/index.js";
import { integerType } from "../types/table.js";
import { stepBack, type Operand } from "./expressions.js";

const MAX_DEPTH = 256;

const OPERATORS: Record<string, ((a: bigint, b: bigint) => bigint | boolean) | undefined> = {
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
};

/** An integer, enumerator or boolean that is fixed at compile time, given a helper's arguments. */
export function constantInteger(operand: Operand, depth = 0): bigint | undefined {
  const { cursor } = operand;
  const evaluated = cursor.evaluate();
  if (evaluated !== undefined) return typeof evaluated === "bigint" ? evaluated : undefined;
  if (depth > MAX_DEPTH) return undefined;
  // Another file may write to a variable that it can name.
  if (cursor.kind === "DeclRefExpr" && cursor.referenced?.hasExternalLinkage) return undefined;
  const source = stepBack(operand);
  const value = source ? constantInteger(source, depth + 1) : compute(operand, depth + 1);
  return value === undefined ? undefined : convert(BigInt(value), cursor.type.bare);
}

function compute({ cursor, scope }: Operand, depth: number): bigint | boolean | undefined {
  const { operator } = cursor;
  if (operator === undefined) return undefined;
  const [a, b] = cursor.children.map((part) => constantInteger({ cursor: part, scope }, depth));
  if (operator === "&&" || operator === "||") {
    const decisive = BigInt(operator === "||");
    if (a === decisive || b === decisive) return decisive;
    return a === undefined ? undefined : b;
  }
  if (a === undefined) return undefined;
  if (operator === "!") return a === 0n;
  return b === undefined ? undefined : OPERATORS[operator]?.(a, b);
}

/** A value that does not fit the type is given up. */
function convert(value: bigint, type: Type): bigint | undefined {
  if (type.kind === "Bool") return BigInt(value !== 0n);
  const integer = type.kind === "Enum" ? type.declaration?.enumIntegerType.canonical : type;
  const { bits, signed } = (integer && integerType(integer)) ?? {};
  if (bits === undefined) return undefined;
  return (signed ? BigInt.asIntN : BigInt.asUintN)(bits, value) === value ? value : undefined;
}
