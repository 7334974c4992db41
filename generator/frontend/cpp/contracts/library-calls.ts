// What calls of TVM-FFI and of the standard library give. Their bodies are never read.
import type { Cursor, Type } from "../clang/index.js";
import { parseDType } from "@ffi-gen/runtime/internal";
import { isNullLiteral } from "../extract/syntax/kinds.js";
import { unwrap, type Call } from "./calls.js";
import { convert } from "./conversions.js";
import { accessorOf, isCopy, isMove, isOptional, recordName } from "./tensor-api.js";
import { equalRecords, equalSequences, field, make, not, operandsOf, type Term } from "./terms.js";

const CHECKS = { EQ: "==", NE: "!=", LT: "<", LE: "<=", GT: ">", GE: ">=" } as const;

/** `undefined` for a call that is not known here. */
export function readLibraryCall(
  call: Call,
  read: (node: Cursor | undefined) => Term,
  self: () => Term,
): Term | undefined {
  const [first] = call.arguments;
  const accessor = accessorOf(call);
  if (accessor)
    return accessor.isFree ? accessor.read(read(first), null) : accessor.read(self(), read(first));
  if (isCopy(call) || isMove(call)) return read(first);
  switch (call.name) {
    case "__builtin_expect":
      return read(first);
    case "std::unique_ptr::operator bool":
      return self();
    case "tvm::ffi::IsContiguous":
      return field(read(first), "contiguous");
    case "tvm::ffi::StringToDLDataType":
      return dtypeNamedBy(first);
    case "std::equal":
      return equalRanges(call.arguments.map(read));
    case "std::make_pair":
    case "std::make_tuple":
      return tupleOf(call, call.callee.resultType.bare.templateArguments, read);
    case "std::pair::pair":
    case "std::tuple::tuple":
      return tupleOf(call, call.callee.parent?.type.templateArguments ?? [], read);
  }
  const check = /^tvm::ffi::details?::LogCheck_(EQ|NE|LT|LE|GT|GE)$/.exec(call.name)?.[1];
  // The `_EQ` family of macros calls a function whose result is set when the check fails.
  if (check) return not(compare(CHECKS[check as keyof typeof CHECKS], call.arguments, read));
  const operator = /^(?:tvm::ffi::Optional::|std::)operator([=!]=)$/.exec(call.name)?.[1];
  if (!operator) return undefined;
  const sides = [call.object ?? [], call.arguments].flat();
  const optional = sides.find(({ type }) => isOptional(type));
  if (!optional || !sides.some(isNullLiteral)) return null;
  return make(operator === "==" ? "==" : "!=", [field(read(optional), "present"), 0]);
}

function compare(
  op: (typeof CHECKS)[keyof typeof CHECKS],
  operands: Cursor[],
  read: (node: Cursor) => Term,
): Term {
  const [a = null, b = null] = operands.map(read);
  const [record, other] = operands.map(({ type }) => recordName(type));
  if (operands.every(({ type }) => type.bare.kind !== "Record")) return make(op, [a, b]);
  // TVM-FFI defines this comparison; that of any other class is the project's own.
  if (record !== "DLDataType" || other !== record) return null;
  const equal = equalRecords(record, a, b);
  return op === "==" ? equal : op === "!=" ? not(equal) : null;
}

/** `std::equal(a.begin(), a.end(), b.begin(), b.end())`. */
function equalRanges(iterators: Term[]): Term {
  const [a, aAgain, b, bAgain] = iterators.map(
    (iterator, index) => operandsOf(iterator, "field", index % 2 ? "end" : "begin")?.[0],
  );
  const areWhole = JSON.stringify([a, b]) === JSON.stringify([aAgain, bAgain]);
  return a && b && areWhole && iterators.length === 4 ? equalSequences(a, b) : null;
}

function tupleOf(call: Call, types: Type[], read: (node: Cursor) => Term): Term {
  if (types.length !== call.arguments.length) return null;
  const values = call.arguments.map((argument, index) => {
    const type = types[index]?.canonical;
    const isConverted = type?.kind === "Record" && !type.bare.equals(argument.type.bare);
    return type && !isConverted ? convert(read(argument), type) : null;
  });
  return make("list", values);
}

function dtypeNamedBy(argument: Cursor | undefined): Term {
  let text = argument && unwrap(argument);
  // The literal is passed through a string's constructor.
  while (text?.kind === "CallExpr" && text.referenced?.kind === "CXXConstructor") {
    const [inner, more] = text.children.filter((child) => child.isExpression);
    text = inner && !more ? unwrap(inner) : undefined;
  }
  const fields = text?.kind === "StringLiteral" && parseDType(text.spelling.slice(1, -1));
  return fields ? make("record", fields, "DLDataType") : null;
}
