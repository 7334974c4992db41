import { type Mismatch, reject } from "../core/errors.js";
import { Tag, tagAt } from "../core/frame.js";
import type { Handle } from "../core/handle.js";
import type { StreamState } from "./stream-choice.js";

/** How the results of one SDK become JavaScript values. */
export interface ClassRegistry {
  readonly integersAsNumbers: boolean;
  /** Gives a native object an instance of its class. */
  wrap(handle: Handle): object;
}

/** How one C++ type crosses. */
export interface Codec {
  /** The type as a message names it: "an int32". */
  readonly name: string;
  /** What a library's schema must agree with; absent when any schema could. */
  readonly family?: string;
  readonly parts?: readonly Codec[];
  /** A trailing argument of this type may be left out. */
  readonly optional?: boolean;
  readonly holdsTensors?: boolean;
  /** Lets a long array of small integers skip `write`. */
  readonly takesEveryInt32?: boolean;
  /** Writes a value, or rejects it. May run user code, such as getters. */
  write(value: unknown, cell: number, call: Encoding): void;
  /** Whether a cell is of exactly this type, which is how a variant chooses. */
  matches(cell: number): boolean;
  /** Reads a borrowed cell, or rejects it. Runs no user code. */
  read(cell: number, registry: ClassRegistry): unknown;
  /** Statements that write the common values, and `giveUpIf` on the rest. No user code may run. */
  inlineWrite?: ((value: string, offset: number, code: Code) => string) | undefined;
  /** Statements that come before anything is written, and so may make calls and run user code. */
  inlineCheck?: ((value: string, code: Code) => string) | undefined;
  /** Statements that `returnIf` the owned cell at `RESULT` is a common one. */
  inlineRead?: ((code: Code) => string) | undefined;
}

/** The specialised wrapper that is being written. Offsets count words from its frame's start. */
export interface Code {
  readonly registry: ClassRegistry;
  /** Whether it is the second wrapper, which may be longer and take less common values. */
  readonly isFlexible: boolean;
  /** Set by a codec that uses the trampoline. */
  takesCallback: boolean;
  /** Names a constant. */
  use(value: unknown): string;
  /** A call of a constant. */
  callOf(callee: unknown, ...args: string[]): string;
  /** The position in the shared memory, and what stands there as each type. */
  at(offset: number): string;
  word(offset: number): string;
  long(offset: number): string;
  real(offset: number): string;
  putTag(offset: number, tag: Tag): string;
  put(offset: number, tag: Tag, low: number | string, high: number | string): string;
  /** The offset of spare cells in the frame. */
  scratch(cells: number): number;
  /** Says that the frame has inline containers, which the addon must build. */
  buildsValues(): void;
  /** As `buildsValues`, and names a variable: the frame's end, which an array can move. */
  growingEnd(): string;
  /** Passes a value to the addon as an operand of the call, and gives its index. */
  operand(value: string): number;
}

/** Leaves the call to the general path. */
export function giveUpIf(condition: string): string {
  return `if (${condition}) break fast;`;
}

export function returnIf(tag: Tag, value: string): string {
  return `if (tag === ${tag}) return ${value};`;
}

/** What writing one call's arguments has found so far. */
export class Encoding {
  /** The packed device of the first tensor that is not in host memory. */
  device = 0;
  /** That tensor as it was passed, when it may name its stream. */
  foreignTensor: object | undefined = undefined;
  streamArguments: StreamState[] | undefined = undefined;
  /** The modules whose functions are among the arguments. */
  owners: Handle[] | undefined = undefined;
  depth = 0;
  elements = 0;

  constructor(
    readonly registry: ClassRegistry,
    /** The frame of a blocking call. A callback's result has none, nor has `.async`: those outlast it. */
    readonly blockingFrame?: number,
  ) {}
}

export interface Parameter {
  readonly name: string;
  readonly codec: Codec;
}

export interface Signature {
  readonly parameters: readonly Parameter[];
  /** How many arguments must be given. */
  readonly required: number;
  /** The type of further arguments, for a packed function. */
  readonly rest?: Codec;
  readonly result: Codec;
  /** The first parameter is a method's object. */
  readonly hasSelf?: boolean;
  /** Its asynchronous calls need not have their objects to themselves. */
  readonly threadSafe?: boolean;
  /** One of the runtime's own, which streams need not be ordered for. */
  readonly passive?: boolean;
  readonly checks?: ArgumentChecks;
}

export interface Violation {
  /** Among the declared parameters. */
  readonly index: number;
  readonly mismatch: Mismatch;
}

/** Requirements that go beyond each argument's type. They see only the declared parameters. */
export interface ArgumentChecks {
  /**
   * Looks at arguments that have been written. Before a call, it checks only what the callee does
   * not; with `isWhole`, everything.
   */
  findViolation(
    firstCell: number,
    args: readonly unknown[],
    call: Encoding,
    isWhole: boolean,
  ): Violation | undefined;
  /** Statements that `giveUpIf` there may be a violation: before and after the arguments are written. */
  inlineBefore(values: readonly string[], code: Code): string;
  inlineAfter(values: readonly string[], code: Code): string;
}

/** Without a method's object. */
export function declaredParameters({ parameters, hasSelf }: Signature): readonly Parameter[] {
  return hasSelf ? parameters.slice(1) : parameters;
}

export function signatureOf(parameters: readonly Parameter[], result: Codec): Signature {
  const required = parameters.findLastIndex(({ codec }) => !codec.optional) + 1;
  return { parameters, required, result };
}

export function passive(signature: Signature): Signature {
  return { ...signature, passive: true };
}

export function fn(parameters: Readonly<Record<string, Codec>>, result: Codec): Signature {
  const named = Object.entries(parameters).map(([name, codec]) => ({ name, codec }));
  return signatureOf(named, result);
}

/** For a parameter that the callee stores. Like an element of a container, it cannot be borrowed. */
export function kept(codec: Codec): Codec {
  return {
    ...codec,
    write(value, cell, call) {
      call.depth++;
      codec.write(value, cell, call);
      call.depth--;
    },
  };
}

export function hasTag(...tags: Tag[]): (cell: number) => boolean {
  return (cell) => tags.includes(tagAt(cell));
}

/** The reading half of a codec, which rejects a cell of any other tag. */
export function reader(
  name: string,
  tags: Tag[],
  read: Codec["read"],
): Pick<Codec, "name" | "matches" | "read"> {
  const matches = hasTag(...tags);
  return {
    name,
    matches,
    read: (cell, registry) => (matches(cell) ? read(cell, registry) : rejectCell(name, cell)),
  };
}

/** For a native value that is not what the SDK declares. */
export function rejectCell(expected: string, cell: number): never {
  const tag = tagAt(cell);
  reject(expected, tag === Tag.None ? "null" : `a value with TVM-FFI type index ${tag}`);
}
