import type { Cursor, Type } from "../clang/index.js";
import { resolveCall } from "./calls.js";

/** The pointers that a node loads or stores through, as in `n = p[0]` or `memcpy(&n, p, 4)`. */
export function pointersAccessedBy(node: Cursor): Cursor[] {
  if (node.kind === "CallExpr") return copiedBy(node);
  const [operand, more] = node.children;
  if (!operand) return [];
  const stores =
    node.kind === "CompoundAssignOperator" || /^(=|\+\+|--)$/.test(node.operator ?? "");
  const accesses = stores || (node.kind === "UnexposedExpr" && !more && isLoaded(node.type));
  const pointer = accesses && isNumber(operand.type) ? pointerBehind(operand) : undefined;
  return pointer ? [pointer] : [];
}

/** An implicit conversion that does not load only adds `const` or `volatile` for a reference. */
function isLoaded(result: Type): boolean {
  return result.canonical.equals(result.bare);
}

function copiedBy(node: Cursor): Cursor[] {
  const call = resolveCall(node);
  if (!call || !/^(std::)?mem(cpy|move)$/.test(call.name)) return [];
  const size = call.arguments[2]?.evaluate();
  return typeof size === "bigint" && size > 0n ? call.arguments.slice(0, 2) : [];
}

function pointerBehind(place: Cursor): Cursor | undefined {
  const [first] = place.children;
  if (place.kind === "ParenExpr") return first && pointerBehind(first);
  const isUnary = place.kind === "UnaryOperator" && place.operator === "*";
  const dereferences = isUnary || place.kind === "ArraySubscriptExpr";
  return dereferences && first?.type.canonical.kind === "Pointer" ? first : undefined;
}

function isNumber({ canonical }: Type): boolean {
  return /^(Bool|U?(Short|Int|Long|LongLong|Char)|SChar|Char_[SU]|Float|Double)$/.test(
    canonical.kind,
  );
}
