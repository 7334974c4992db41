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
  STACK_START,
  STREAM_COUNT,
  TOP,
  words,
} from "../frame.js";
import { native } from "../native.js";
import { type Code, giveUpIf } from "./codec.js";
import { invoke, takeResult, type Target } from "./invoke.js";
import { reclaimCallback } from "./lent-callback.js";
import { putCurrentStreams, scopesInUse } from "./stream-choice.js";

export type Call = (...args: unknown[]) => unknown;

/** Keeps the largest frame inside the stack's slack. */
const MOST_PARAMETERS = 64;

let serial = 0;

/**
 * Outside callbacks a frame always starts at the same word, so its stores need no bounds checks.
 * A second wrapper, made when first needed, serves every other depth.
 */
export function specialize(target: Target): Call {
  const general: Call = (...args) => invoke(target, args);
  const { parameters, rest } = target.signature;
  if (
    rest ||
    parameters.length > MOST_PARAMETERS ||
    parameters.some(({ codec }) => !codec.inlineWrite)
  )
    return general;
  let nested: Call | undefined;
  return compile(target, true, (...args) =>
    words[TOP] === STACK_START
      ? invoke(target, args)
      : (nested ??= compile(target, false, general))(...args),
  );
}

function compile(target: Target, isOutermost: boolean, fallback: Call): Call {
  const constants = new Map<unknown, string>([
    [words, "words"],
    [reals, "reals"],
    [longs, "longs"],
  ]);
  const source = wrapperSource(target, isOutermost, fallback, constants);
  return (fromText(constants, source) as Call | undefined) ?? ((...args) => invoke(target, args));
}

/** Evaluates an expression over named constants. Undefined where the host forbids that. */
export function fromText(constants: Map<unknown, string>, expression: string): unknown {
  try {
    // The serial number keeps V8 from sharing code between equal texts.
    const make = new Function(
      ...constants.values(),
      `"use strict"; ${serial++}; return ${expression}`,
    );
    return (make as Call)(...constants.keys());
  } catch (error) {
    if (error instanceof EvalError) return undefined;
    throw error;
  }
}

function wrapperSource(
  target: Target,
  isOutermost: boolean,
  fallback: Call,
  constants: Map<unknown, string>,
): string {
  const { parameters, required, result } = target.signature;
  let cells = 2 + parameters.length;
  const at = (offset: number): string =>
    isOutermost ? `${STACK_START + offset}` : `top + ${offset}`;
  const wideAt = (offset: number): string =>
    isOutermost ? `${(STACK_START + offset) / 2}` : `(top >> 1) + ${offset / 2}`;
  const use = (value: unknown): string => {
    if (!constants.has(value)) constants.set(value, `k${constants.size}`);
    return constants.get(value) as string;
  };
  const callOf = (callee: unknown, ...args: string[]): string => `${use(callee)}(${args})`;
  const code: Code = {
    realm: target.realm,
    use,
    callOf,
    at,
    word: (offset) => `words[${at(offset)}]`,
    long: (offset) => `longs[${wideAt(offset)}]`,
    real: (offset) => `reals[${wideAt(offset)}]`,
    putTag: (offset, tag) => `${code.long(offset)} = ${tag}n;`,
    put: (offset, tag, low, high) =>
      `${code.putTag(offset, tag)} ${code.word(offset + 2)} = ${low}; ${code.word(offset + 3)} = ${high};`,
    scratch: (count) => CELL * ((cells += count) - count),
  };
  const checks = parameters.map(({ codec }, index) => codec.inlineCheck?.(`a${index}`, code));
  const writes = parameters.map(
    ({ codec }, index) => `{ ${codec.inlineWrite?.(`a${index}`, ARGUMENTS + CELL * index, code)} }`,
  );
  const takesCallback = parameters.some(({ codec }) => codec.family === "function");
  const address = (BigInt(target.handle.high) << 32n) | BigInt(target.handle.low >>> 0);
  const streams = callOf(putCurrentStreams, at(CELL * cells), "device");
  const fast = [
    giveUpIf(`arguments.length < ${required} || arguments.length > ${parameters.length}`),
    ...checks,
    `const top = words[${TOP}]; let device = 0`,
    isOutermost ? giveUpIf(`top !== ${STACK_START}`) : "",
    ...writes,
    `${code.long(0)} = ${address}n`,
    `${code.word(COUNTS)} = ${parameters.length | (cells << 16)}`,
    `${code.word(STREAM_COUNT)} = device | ${use(scopesInUse)}[0] && ${streams}`,
    callOf(native.call),
    takesCallback ? callOf(reclaimCallback, "top") : "",
    `const tag = ${code.word(RESULT)}`,
    result.inlineRead?.(code),
    `return ${callOf(takeResult, use(target), at(RESULT))}`,
  ];
  const names = parameters.map((_, index) => `a${index}`);
  return `function call(${names}) { fast: { ${fast.join(";")} } return ${use(fallback)}.apply(0, arguments) }`;
}
