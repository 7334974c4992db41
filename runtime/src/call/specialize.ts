// Writes a wrapper for one signature: its checks, its stores into the shared frame, one crossing.
// Functions of one signature share it, which spares the compiler and the instruction cache.
// The text holds only numbers and our own snippets; names and types go in as constants.
import { native } from "../core/addon.js";
import {
  ARGUMENTS,
  CELL,
  COUNTS,
  MOST_INLINE_CELLS,
  PASSIVE,
  RESULT,
  SPILLED,
  STACK_START,
  STREAM_COUNT,
  TEMPORARIES,
  TOP,
  word,
  words,
} from "../core/frame.js";
import { isObject } from "../core/guards.js";
import { countByName } from "./by-name.js";
import { declaredParameters, giveUpIf } from "./codec.js";
import { fromText } from "./from-text.js";
import { invoke, takeResult, type Target } from "./invoke.js";
import { entryOf } from "./profiling.js";
import { putCurrentStreams, scopesInUse } from "./stream-choice.js";
import { releaseTrampoline } from "./trampoline.js";
import { WrapperCode } from "./wrapper-code.js";

export type Call = (...args: unknown[]) => unknown;

/** What a wrapper is called on. */
export interface Callee {
  readonly source: { readonly target: Target };
  /** That of the target's handle. */
  readonly address: bigint;
  /** The first wrapper. */
  readonly call: Wrapper;
  readonly callByName: Wrapper;
  /** Made when the first wrapper first gives up. */
  flexible: Wrapper | undefined;
}

export type Wrapper = (this: Callee, ...args: unknown[]) => unknown;

const wrappers = new Map<string, Wrapper>();

function general(this: Callee, ...args: unknown[]): unknown {
  return invoke(this.source.target, args, this.call);
}

/**
 * The first wrapper is kept short, so that V8 inlines it. It takes Tensors alone, and only outside
 * callbacks: there a frame always starts at the same word, so its stores need no bounds checks. A
 * flexible one also takes typed arrays, at any depth.
 */
function flexible(this: Callee, ...args: unknown[]): unknown {
  return (this.flexible ??= specialize(this.source.target, true)).apply(this, args);
}

function finish(callee: Callee, cell: number, ...args: unknown[]): unknown {
  return takeResult(callee.source.target, cell, args, callee.call);
}

/** The addon leaves what it built to us when the result may point into it. */
function finishAndUnwind(callee: Callee, cell: number, mark: number, ...args: unknown[]): unknown {
  try {
    return finish(callee, cell, ...args);
  } finally {
    if (word(TEMPORARIES) !== mark) native.unwind(mark, word(SPILLED));
  }
}

function compile(code: WrapperCode, source: string): Wrapper {
  const wrapper =
    wrappers.get(source) ?? (fromText(code.constants, source) as Wrapper | undefined) ?? general;
  wrappers.set(source, wrapper);
  return wrapper;
}

export function specialize(target: Target, isFlexible = false): Wrapper {
  const { parameters, rest } = target.signature;
  if (rest || parameters.some(({ codec }) => !codec.inlineWrite)) return general;
  const code = new WrapperCode(target.registry, 2 + parameters.length, isFlexible);
  const source = wrapperSource(target, code);
  return code.cells > MOST_INLINE_CELLS ? general : compile(code, source);
}

function wrapperSource(target: Target, code: WrapperCode): string {
  const { parameters, required, result, checks, hasSelf, passive } = target.signature;
  const names = parameters.map((_, index) => `a${index}`);
  const declared = names.slice(hasSelf ? 1 : 0);
  const ownChecks = parameters.map(({ codec }, index) => codec.inlineCheck?.(`a${index}`, code));
  const writes = parameters.map(
    ({ codec }, index) => `{ ${codec.inlineWrite?.(`a${index}`, ARGUMENTS + CELL * index, code)} }`,
  );
  const fixedEnd = code.at(CELL * code.cells);
  const streams = code.callOf(putCurrentStreams, code.grows ? "end" : fixedEnd, "device");
  const counts = code.grows
    ? `${parameters.length} | (end - top) / ${CELL} << 16`
    : `${parameters.length | (code.cells << 16)}`;
  const entry = entryOf(target.label, code.builds ? native.callWithInlineValues : native.call);
  // Only contracts need the arguments again, to explain an error.
  const explained = checks ? names : [];
  const wrongCount =
    required === names.length
      ? `arguments.length !== ${required}`
      : `arguments.length - ${required} >>> 0 > ${names.length - required}`;
  const namedCount = countByName(target.signature);
  const byName = namedCount
    ? `if (arguments.length === ${namedCount}) return this.callByName(${names.slice(0, namedCount)});`
    : "";
  // Terse, since V8 inlines a wrapper only up to 460 bytes of bytecode. That holds three tensors.
  const fast = [
    `if (${wrongCount}) { ${byName} break fast }`,
    ...ownChecks,
    checks?.inlineBefore(declared, code),
    `const top = ${code.use(words)}[${TOP}]; let device = 0`,
    code.isFlexible ? "" : giveUpIf(`top !== ${STACK_START}`),
    code.grows ? `let end = ${fixedEnd}` : "",
    ...writes,
    checks?.inlineAfter(declared, code),
    `${code.long(0)} = this.address`,
    `${code.word(COUNTS)} = ${counts}`,
    `${code.word(STREAM_COUNT)} = device | ${code.use(scopesInUse)}[0] && ${streams}`,
    passive ? `${code.word(STREAM_COUNT)} |= ${PASSIVE}` : "",
    code.builds ? `const mark = ${code.use(words)}[${TEMPORARIES}]` : "",
    code.callOf(entry, ...code.operands),
    code.takesCallback ? code.callOf(releaseTrampoline, "top") : "",
    `const tag = ${code.word(RESULT)}`,
    result.inlineRead?.(code),
    code.builds
      ? `return ${code.callOf(finishAndUnwind, "this", code.at(RESULT), "mark", ...explained)}`
      : `return ${code.callOf(finish, "this", code.at(RESULT), ...explained)}`,
  ];
  const next = code.isFlexible ? general : flexible;
  return `function call(${names}) { fast: { ${fast.join(";")} } return ${code.use(next)}.apply(this, arguments) }`;
}

/** Passes an object's properties to the first wrapper, if they are exactly as they should be. */
export function specializeByName({ signature, registry }: Target): Wrapper {
  const code = new WrapperCode(registry, 0, false);
  const parameters = declaredParameters(signature);
  // Every object seems to have such a key, so only the general path can tell whether it was given.
  if (parameters.some(({ name }) => name in Object.prototype)) return general;
  const self = signature.hasSelf ? ["self"] : [];
  const values = parameters.map((_, index) => `a${index}`);
  const fast = [
    giveUpIf(`!${code.callOf(isObject, "named")}`),
    "let count = 0; for (const key in named) count++",
    ...parameters.map(
      ({ name, codec }, index) =>
        `const a${index} = named[${code.use(name)}];` +
        `if (a${index} !== undefined) count--; ${codec.optional ? "" : "else break fast"}`,
    ),
    // Any key that is left over is unknown.
    giveUpIf("count !== 0"),
    `return this.call(${[...self, ...values]})`,
  ];
  const head = `function callByName(${[...self, "named"]})`;
  return compile(
    code,
    `${head} { fast: { ${fast.join(";")} } return ${code.use(general)}.apply(this, arguments) }`,
  );
}
