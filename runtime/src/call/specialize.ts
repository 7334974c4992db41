// Writes a wrapper for one signature: its checks, its stores into the shared frame, one crossing.
// Functions of one signature share it, which saves compile time and instruction cache.
// The text holds only numbers and our own snippets; names and types go in as constants.
import {
  ARGUMENTS,
  CELL,
  COUNTS,
  longs,
  PASSIVE,
  reals,
  RESULT,
  STACK_START,
  STREAM_COUNT,
  TOP,
  words,
} from "../core/frame.js";
import { memo } from "../core/memo.js";
import { type Code, giveUpIf } from "./codec.js";
import { fromText } from "./from-text.js";
import { invoke, takeResult, type Target } from "./invoke.js";
import { entryOf } from "./profiling.js";
import { putCurrentStreams, scopesInUse } from "./stream-choice.js";
import { releaseTrampoline } from "./trampoline.js";

export type Call = (...args: unknown[]) => unknown;

/** What a wrapper is called on. */
export interface Callee {
  readonly source: { readonly target: Target };
  /** That of the target's handle. */
  readonly address: bigint;
  nested?: Wrapper;
}

export type Wrapper = (this: Callee, ...args: unknown[]) => unknown;

/** Keeps the largest frame inside the stack's slack. */
const MOST_PARAMETERS = 64;

let serial = 0;
/** The same in every text, so that equal texts mean the same. */
const nameOf = memo<unknown, string>(() => `k${serial++}`);
const wrappers = new Map<string, Wrapper>();

function general(this: Callee, ...args: unknown[]): unknown {
  return invoke(this.source.target, args);
}

/**
 * Outside callbacks a frame always starts at the same word, so its stores need no bounds checks.
 * A second wrapper, made when first needed, serves every other depth.
 */
function atAnyDepth(this: Callee, ...args: unknown[]): unknown {
  if (words[TOP] === STACK_START) return invoke(this.source.target, args);
  return (this.nested ??= specialize(this.source.target, false)).apply(this, args);
}

function finish(callee: Callee, cell: number, ...args: unknown[]): unknown {
  return takeResult(callee.source.target, cell, args);
}

export function specialize(target: Target, isOutermost = true): Wrapper {
  const { parameters, rest } = target.signature;
  if (
    rest ||
    parameters.length > MOST_PARAMETERS ||
    parameters.some(({ codec }) => !codec.inlineWrite)
  )
    return general;
  const constants = new Map<unknown, string>();
  const source = wrapperSource(target, isOutermost, constants);
  const wrapper =
    wrappers.get(source) ?? (fromText(constants, source) as Wrapper | undefined) ?? general;
  wrappers.set(source, wrapper);
  return wrapper;
}

function wrapperSource(
  target: Target,
  isOutermost: boolean,
  constants: Map<unknown, string>,
): string {
  const { parameters, required, result, checks, hasSelf, passive } = target.signature;
  const names = parameters.map((_, index) => `a${index}`);
  const declared = names.slice(hasSelf ? 1 : 0);
  let cells = 2 + parameters.length;
  const at = (offset: number): string =>
    isOutermost ? `${STACK_START + offset}` : `top + ${offset}`;
  const wideAt = (offset: number): string =>
    isOutermost ? `${(STACK_START + offset) / 2}` : `(top >> 1) + ${offset / 2}`;
  const use = (value: unknown): string => {
    constants.set(value, nameOf(value));
    return nameOf(value);
  };
  const callOf = (callee: unknown, ...args: string[]): string => `${use(callee)}(${args})`;
  const code: Code = {
    registry: target.registry,
    use,
    callOf,
    at,
    word: (offset) => `${use(words)}[${at(offset)}]`,
    long: (offset) => `${use(longs)}[${wideAt(offset)}]`,
    real: (offset) => `${use(reals)}[${wideAt(offset)}]`,
    putTag: (offset, tag) => `${code.long(offset)} = ${tag}n;`,
    put: (offset, tag, low, high) =>
      `${code.putTag(offset, tag)} ${code.word(offset + 2)} = ${low}; ${code.word(offset + 3)} = ${high};`,
    scratch: (count) => CELL * ((cells += count) - count),
  };
  const ownChecks = parameters.map(({ codec }, index) => codec.inlineCheck?.(`a${index}`, code));
  const writes = parameters.map(
    ({ codec }, index) => `{ ${codec.inlineWrite?.(`a${index}`, ARGUMENTS + CELL * index, code)} }`,
  );
  const takesCallback = parameters.some(({ codec }) => codec.family === "function");
  const streams = callOf(putCurrentStreams, at(CELL * cells), "device");
  // Terse, since V8 inlines a wrapper only up to 460 bytes of bytecode. That holds three tensors.
  const fast = [
    giveUpIf(`arguments.length - ${required} >>> 0 > ${parameters.length - required}`),
    ...ownChecks,
    checks?.inlineBefore(declared, code),
    `const top = ${use(words)}[${TOP}]; let device = 0`,
    isOutermost ? giveUpIf(`top !== ${STACK_START}`) : "",
    ...writes,
    checks?.inlineAfter(declared, code),
    `${code.long(0)} = this.address`,
    `${code.word(COUNTS)} = ${parameters.length | (cells << 16)}`,
    `${code.word(STREAM_COUNT)} = device | ${use(scopesInUse)}[0] && ${streams}`,
    passive ? `${code.word(STREAM_COUNT)} |= ${PASSIVE}` : "",
    callOf(entryOf(target.label)),
    takesCallback ? callOf(releaseTrampoline, "top") : "",
    `const tag = ${code.word(RESULT)}`,
    result.inlineRead?.(code),
    // Only contracts need the arguments again, to explain an error.
    `return ${callOf(finish, "this", at(RESULT), ...(checks ? names : []))}`,
  ];
  return `function call(${names}) { fast: { ${fast.join(";")} } return ${use(isOutermost ? atAnyDepth : general)}.apply(this, arguments) }`;
}
