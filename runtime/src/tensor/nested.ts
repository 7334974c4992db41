// Tensors as nested arrays of JavaScript values.
import type { DType } from "../core/dtype.js";
import { describeValue } from "../core/errors.js";
import { isTypedArray } from "./buffers.js";
import type { TypedArray } from "./tensor-types.js";
import type { NestedValues } from "./value-types.js";

/** Far above any real rank. It ends the descent into an array that contains itself. */
const MAX_RANK = 64;

type Element = number | bigint | boolean;

function isRow(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || isTypedArray(value);
}

function isElement(value: unknown): value is Element {
  return typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";
}

export function isNested(value: unknown): value is NestedValues {
  return Array.isArray(value) || isElement(value);
}

/** "[1][2]", for the element at a row-major index. */
export function pathOf(index: number, shape: readonly number[]): string {
  let rest = index;
  return shape.reduceRight((path, extent) => {
    const position = rest % extent;
    rest = (rest - position) / extent;
    return `[${position}]${path}`;
  }, "");
}

/** The shape and the row-major elements. Rows of unequal length are an error. */
export function flatten(data: NestedValues): { shape: number[]; elements: Element[] } {
  const shape: number[] = [];
  for (let row: unknown = data; isRow(row); row = row[0]) {
    if (shape.push(row.length) > MAX_RANK)
      throw new RangeError(`Tensor.from: parameter data is nested over ${MAX_RANK} deep`);
  }
  const elements: Element[] = [];
  const position: number[] = [];
  const fail = (expected: string, value: unknown): never => {
    const path = position.map((index) => `[${index}]`).join("");
    throw new TypeError(
      `Tensor.from: parameter data${path} must be ${expected}, got ${describeValue(value)}`,
    );
  };
  const visit = (value: unknown, axis: number): void => {
    const extent = shape[axis];
    if (extent === undefined)
      return void elements.push(
        isElement(value) ? value : fail("a number, a bigint or a boolean", value),
      );
    if (!isRow(value) || value.length !== extent) return fail(`an array of ${extent}`, value);
    for (let index = 0; index < extent; index++) {
      position[axis] = index;
      visit(value[index], axis + 1);
    }
    if (extent > 0) position.pop();
  };
  visit(data, 0);
  return { shape, elements };
}

export function defaultDTypeOf(elements: readonly Element[]): DType {
  const [first] = elements;
  const other = elements.find((element) => typeof element !== typeof first);
  if (other !== undefined) {
    throw new TypeError(
      `Tensor.from: parameter data mixes ${typeof first}s and ${typeof other}s, so it needs a dtype`,
    );
  }
  if (typeof first === "boolean") return "bool";
  return typeof first === "bigint" ? "int64" : "float32";
}

/** The elements in an array that holds them exactly, or the index of one that `dtype` cannot hold. */
export function widen(elements: readonly Element[], dtype: DType): TypedArray | number {
  if (!dtype.startsWith("int") && !dtype.startsWith("uint"))
    return Float64Array.from(elements, Number);
  const integers = new (dtype.startsWith("u") ? BigUint64Array : BigInt64Array)(elements.length);
  for (const [index, element] of elements.entries()) {
    if (typeof element === "number" && !Number.isSafeInteger(element)) return index;
    integers[index] = BigInt(element);
    if (integers[index] !== BigInt(element)) return index;
  }
  return integers;
}

/** The reverse of `flatten`. */
export function nest(shape: readonly number[], elementAt: (index: number) => unknown): unknown {
  let next = 0;
  const build = (axis: number): unknown => {
    const length = shape[axis];
    return length === undefined ? elementAt(next++) : Array.from({ length }, () => build(axis + 1));
  };
  return build(0);
}
