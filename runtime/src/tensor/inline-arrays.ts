// Typed arrays in a specialised call. They go to the addon as operands of the call itself.
import { type Code, giveUpIf } from "../call/codec.js";
import { hostIsNode } from "../core/addon.js";
import { packDType } from "../core/dtype.js";
import { putCell, Tag, words } from "../core/frame.js";
import { isArrayBuffer } from "../core/guards.js";
import { bufferOf, byteLengthOf, isResizable } from "../core/typed-arrays.js";
import { dtypeOfArray, isTypedArray } from "./buffers.js";

/** The packed dtypes of the arrays that have passed the checks, which cost more than a call. */
const dtypes = new WeakMap<object, number>();

function admit(value: unknown): number | undefined {
  if (!hostIsNode || !isTypedArray(value)) return undefined;
  const buffer = bufferOf(value);
  if (isArrayBuffer(buffer) && isResizable(buffer)) return undefined;
  const dtype = packDType(dtypeOfArray(value));
  dtypes.set(value, dtype);
  return dtype;
}

function putOperand(value: unknown, cell: number, operand: number): boolean {
  const dtype = dtypes.get(value as object) ?? admit(value);
  // An empty one may be detached.
  if (dtype === undefined || byteLengthOf(value) === 0) return false;
  putCell(cell, Tag.InlineTypedArray, dtype, 0);
  words[cell + 1] = operand;
  return true;
}

/** Statements that write a typed array, and give up on anything else. */
export function inlineTypedArray(value: string, offset: number, code: Code): string {
  return giveUpIf(`!${code.callOf(putOperand, value, code.at(offset), `${code.operand(value)}`)}`);
}
