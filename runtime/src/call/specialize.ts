// Writes a wrapper for one function: its checks, its stores into the shared frame, one crossing.
// Each has code of its own, so V8 keeps separate type feedback however many functions are used.
// The text holds only numbers and our own snippets; names and types go in as constants.
import {
  ARGUMENTS,
  CELL,
  COUNTS,
  longs,
  reals,
  RESULT,
  STREAM_COUNT,
  TOP,
  words,
} from "../frame.js";
import { native } from "../native.js";
import type { Code } from "./codec.js";
import { invoke, takeResult, type Target } from "./invoke.js";
import { putCurrentStreams, scopesInUse } from "./stream-choice.js";

export type Call = (...args: unknown[]) => unknown;

/** Keeps the largest frame inside the stack's slack. */
const MOST_PARAMETERS = 64;

let serial = 0;

export function specialize(target: Target): Call {
  const general: Call = (...args) => invoke(target, args);
  const { parameters, rest } = target.signature;
  if (
    rest ||
    parameters.length > MOST_PARAMETERS ||
    parameters.some(({ codec }) => !codec.inlineWrite)
  ) {
    return general;
  }
  const constants: unknown[] = [words, reals, longs];
  const source = wrapperSource(target, general, constants);
  try {
    // eslint-disable-next-line @typescript-eslint/no-implied-eval -- the purpose of this file
    return (new Function("constants", source) as (constants: unknown[]) => Call)(constants);
  } catch (error) {
    // The host forbids making code from text.
    if (error instanceof EvalError) return general;
    throw error;
  }
}

function wrapperSource(target: Target, general: Call, constants: unknown[]): string {
  const { parameters, required, result } = target.signature;
  let cells = 2 + parameters.length;
  const code: Code = {
    realm: target.realm,
    use: (value) =>
      `k${constants.includes(value) ? constants.indexOf(value) : constants.push(value) - 1}`,
    put: (offset, ...[tag, low, high]) =>
      [tag, 0, low, high]
        .map((value, index) => `words[at + ${offset + index}] = ${value};`)
        .join(" "),
    scratch: (count) => CELL * ((cells += count) - count),
  };
  const names = parameters.map((_, index) => `a${index}`);
  const writes = parameters.map(
    ({ codec }, index) =>
      `{ ${codec.inlineWrite?.(`a${index}`, ARGUMENTS + CELL * index, code) ?? ""} }`,
  );
  const checks = parameters.map(({ codec }, index) => codec.inlineCheck?.(`a${index}`, code) ?? "");
  const wrapper = `function call(${names.join(", ")}) {
    fast: if (arguments.length >= ${required} && arguments.length <= ${parameters.length}) {
      ${checks.join("")}
      const at = words[${TOP}] & 0xfffffc;
      let device = 0;
      ${writes.join("\n")}
      words[at] = ${target.handle.low};
      words[at + 1] = ${target.handle.high};
      words[at + ${COUNTS}] = ${parameters.length | (cells << 16)};
      words[at + ${STREAM_COUNT}] = (device | ${code.use(scopesInUse)}[0]) === 0
        ? 0 : ${code.use(putCurrentStreams)}(at + ${CELL * cells}, device);
      ${code.use(native.call)}();
      const cell = at + ${RESULT}, tag = words[cell];
      ${result.inlineRead?.(code) ?? ""}
      return ${code.use(takeResult)}(${code.use(target)}, cell);
    }
    return ${code.use(general)}.apply(undefined, arguments);
  }`;
  const declared = constants.map(
    (_, index) => `${["words", "reals", "longs"][index] ?? `k${index}`} = constants[${index}]`,
  );
  // The serial number keeps V8 from sharing code between functions of one signature.
  return `"use strict"; /* ${serial++} */ const ${declared.join(", ")}; return ${wrapper}`;
}
