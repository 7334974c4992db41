import { inspect, type InspectOptions } from "node:util";
import { handleOf, HandleOwner } from "../core/handle-owner.js";
import { Handle } from "../core/handle.js";
import { lineageOf } from "./lineage.js";

/** A class's static method that runs its native constructor. */
export const CONSTRUCT = Symbol("construct");

export interface Constructible {
  [CONSTRUCT]?(args: unknown[]): Handle;
}

/** A reference to a native object. The collector releases it, unless `dispose` has done so. */
export class FfiObject extends HandleOwner {
  protected constructor(...args: unknown[]) {
    const handle =
      args[0] instanceof Handle ? args[0] : (new.target as Constructible)[CONSTRUCT]?.(args);
    if (!handle) throw new TypeError(`${new.target.name} has no constructor`);
    super(handle);
  }

  /** The key under which the object's most derived C++ type is registered. */
  get typeKey(): string {
    return lineageOf(handleOf(this).tag)[0];
  }

  /** Whether both refer to one native object. Each result is a new wrapper, so `===` cannot tell. */
  sameAs(other: FfiObject | null | undefined): boolean {
    const [mine, theirs] = [handleOf(this), handleOf(other)];
    return (
      mine.low === theirs.low && mine.high === theirs.high && mine.isReleased === theirs.isReleased
    );
  }

  /** Releases this reference now. A call that is using the object finishes first. */
  dispose(): void {
    handleOf(this).release();
  }

  [Symbol.dispose](): void {
    handleOf(this).release();
  }

  /**
   * Fields are getters on the prototype, which `console.log` would not show.
   * @internal
   */
  [inspect.custom](depth: number, options: InspectOptions): string {
    if (handleOf(this).isReleased) return `${this.typeKey} (disposed)`;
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
