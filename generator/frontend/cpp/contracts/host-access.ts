import type { Cursor, Type } from "../clang/index.js";

/** The pointer that a node loads a number through, or stores one through, as in `n = p[0]`. */
export function pointerAccessedBy(node: Cursor): Cursor | undefined {
  const [operand, more] = node.children;
  if (!operand) return undefined;
  const stores = node.kind === "CompoundAssignOperator" || node.operator === "=";
  // An implicit conversion that does not load binds a reference to const, or decays an array.
  const loads = node.kind === "UnexposedExpr" && !more && !node.type.canonical.isConst;
  return (stores || loads) && isNumber(operand.type) ? pointerBehind(operand) : undefined;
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
