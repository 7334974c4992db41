import { AssertionError } from "node:assert";
import { findDifference, type Tolerance } from "./compare.js";
import type { Comparable } from "./elements.js";

/**
 * Throws an `AssertionError` unless the shapes agree and every element is within the tolerance,
 * which by default suits the less precise dtype. NaN and each infinity match only themselves.
 */
export function assertClose(
  actual: Comparable,
  expected: Comparable,
  tolerance: Tolerance = {},
): void {
  const message = findDifference(actual, expected, tolerance);
  if (message)
    throw new AssertionError({ message, operator: "assertClose", stackStartFn: assertClose });
}

/** Extend vitest's or Jest's `Matchers` interface with this one. */
export interface TensorMatchers<Result = unknown> {
  /** As `assertClose`. */
  toBeClose(expected: Comparable, tolerance?: Tolerance): Result;
}

/** For `expect.extend` of vitest or Jest. */
export const matchers = {
  toBeClose(
    actual: unknown,
    expected: Comparable,
    tolerance: Tolerance = {},
  ): { pass: boolean; message: () => string } {
    const difference = findDifference(actual, expected, tolerance);
    return { pass: !difference, message: () => difference ?? "Every element is close." };
  },
};
