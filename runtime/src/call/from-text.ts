let serial = 0;

/**
 * Evaluates an expression over constants, given with their names. Undefined under
 * `--disallow-code-generation-from-strings`.
 */
export function fromText(constants: ReadonlyMap<unknown, string>, expression: string): unknown {
  try {
    // The serial number keeps V8 from sharing code between equal texts.
    const make = new Function(
      ...constants.values(),
      `"use strict"; ${serial++}; return ${expression}`,
    ) as (...constants: unknown[]) => unknown;
    return make(...constants.keys());
  } catch (error) {
    if (error instanceof EvalError) return undefined;
    throw error;
  }
}
