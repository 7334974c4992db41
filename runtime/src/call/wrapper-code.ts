import { CELL, longs, reals, STACK_START, type Tag, words } from "../core/frame.js";
import { memo } from "../core/memo.js";
import type { ClassRegistry, Code } from "./codec.js";

let serial = 0;
/** The same in every text, so that equal texts mean the same. */
const nameOf = memo<unknown, string>(() => `k${serial++}`);

/** Gives codecs the snippets of one wrapper, and notes what they need of it. */
export class WrapperCode implements Code {
  readonly constants = new Map<unknown, string>();
  readonly operands: string[] = [];
  builds = false;
  grows = false;
  takesCallback = false;

  constructor(
    readonly registry: ClassRegistry,
    /** The frame's fixed size so far. */
    public cells: number,
    readonly isFlexible: boolean,
  ) {}

  use(value: unknown): string {
    // A Map takes -0 for 0.
    if (Object.is(value, -0)) return "-0";
    this.constants.set(value, nameOf(value));
    return nameOf(value);
  }

  callOf(callee: unknown, ...args: string[]): string {
    return `${this.use(callee)}(${args})`;
  }

  at(offset: number): string {
    return this.isFlexible ? `top + ${offset}` : `${STACK_START + offset}`;
  }

  #wideAt(offset: number): string {
    return this.isFlexible ? `(top >> 1) + ${offset / 2}` : `${(STACK_START + offset) / 2}`;
  }

  word(offset: number): string {
    return `${this.use(words)}[${this.at(offset)}]`;
  }

  long(offset: number): string {
    return `${this.use(longs)}[${this.#wideAt(offset)}]`;
  }

  real(offset: number): string {
    return `${this.use(reals)}[${this.#wideAt(offset)}]`;
  }

  putTag(offset: number, tag: Tag): string {
    return `${this.long(offset)} = ${tag}n;`;
  }

  put(offset: number, tag: Tag, low: number | string, high: number | string): string {
    const payload = `${this.word(offset + 2)} = ${low}; ${this.word(offset + 3)} = ${high};`;
    return `${this.putTag(offset, tag)} ${payload}`;
  }

  scratch(count: number): number {
    this.cells += count;
    return CELL * (this.cells - count);
  }

  buildsValues(): void {
    this.builds = true;
  }

  growingEnd(): string {
    this.builds = this.grows = true;
    return "end";
  }

  operand(value: string): number {
    this.builds = true;
    return this.operands.push(value) - 1;
  }
}
