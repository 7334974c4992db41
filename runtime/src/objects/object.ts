import { inspect, type InspectOptions } from "node:util";
import { lineageOf } from "../builtins.js";
import { isObject } from "../guards.js";
import { Handle, NO_HANDLE } from "../handle.js";

/** A class's static method that runs its native constructor. */
export const CONSTRUCT = Symbol("construct");

export interface Constructible {
  [CONSTRUCT]?(args: unknown[]): Handle;
}

/** The handle of a native object, and `NO_HANDLE` for any other value. */
export let handleOf: (value: unknown) => Handle;

/** A reference to a native object. The collector releases it, unless `dispose` has done so. */
export class FfiObject {
  readonly #handle: Handle;

  protected constructor(...args: unknown[]) {
    const handle =
      args[0] instanceof Handle ? args[0] : (new.target as Constructible)[CONSTRUCT]?.(args);
    if (!handle) throw new TypeError(`${new.target.name} has no constructor`);
    this.#handle = handle;
  }

  static {
    handleOf = (value) => (isObject(value) && #handle in value ? value.#handle : NO_HANDLE);
  }

  /** The key under which the object's most derived C++ type is registered. */
  get typeKey(): string {
    return lineageOf(this.#handle.tag)[0];
  }

  /** Whether both refer to one native object. Each result is a new wrapper, so `===` cannot tell. */
  sameAs(other: FfiObject | null | undefined): boolean {
    const [mine, theirs] = [this.#handle, handleOf(other)];
    return (
      mine.low === theirs.low && mine.high === theirs.high && mine.isReleased === theirs.isReleased
    );
  }

  /** Releases this reference now. A call that is using the object finishes first. */
  dispose(): void {
    this.#handle.release();
  }

  [Symbol.dispose](): void {
    this.#handle.release();
  }

  /**
   * Fields are getters on the prototype, which `console.log` would not show.
   * @internal
   */
  [inspect.custom](depth: number, options: InspectOptions): string {
    if (this.#handle.isReleased) return `${this.typeKey} (disposed)`;
    if (depth < 0) return `[${this.typeKey}]`;
    const fields: Record<string, unknown> = {};
    for (const name in this) {
      try {
        fields[name] = this[name];
      } catch (error) {
        fields[name] = `<${String(error)}>`;
      }
    }
    const content = Symbol.iterator in this ? [...(this as Iterable<unknown>)] : fields;
    return `${this.typeKey} ${inspect(content, { ...options, depth })}`;
  }
}
