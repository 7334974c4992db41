import type { Type } from "../clang/index.js";
import { isOperation, isTruthValue, make, type Term } from "./terms.js";

const INTEGER = /^(U?(Short|Int|Long|LongLong|Char)|SChar|Char_[SU]|Enum)$/;

export function isScalar({ kind }: Type): boolean {
  return kind === "Pointer" || kind === "Bool" || INTEGER.test(kind);
}

/** A term as a value of another type. */
export function convert(term: Term, to: Type): Term {
  if (term === null) return null;
  const type = to.canonical;
  if (type.kind === "Bool") return isTruthValue(term) ? term : make("!=", [term, 0]);
  if (/^(Record|Pointer|NullPtr|ConstantArray)$/.test(type.kind)) return term;
  if (!INTEGER.test(type.kind)) return null;
  const size = type.size;
  if (size >= 4) return term;
  const largest = 2 ** (8 * size - (type.kind.startsWith("U") ? 0 : 1)) - 1;
  const field = isOperation(term) && term.op === "field" ? term.name : undefined;
  const fits =
    field === "lanes" ? largest >= 0xffff : /^(code|bits)$/.test(field ?? "") && largest >= 0xff;
  return fits ? term : make("fit", [term, largest]);
}
