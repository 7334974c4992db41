import { inspect, type InspectOptions } from "node:util";
import { isHeld } from "../call/held.js";
import { CONTENTS, contentsOf, SNAPSHOT } from "../core/contents.js";
import { handleOf, HandleOwner } from "../core/handle-owner.js";
import { Handle } from "../core/handle.js";
import { lineageOf } from "./lineage.js";
import { fieldNamesOf, jsonOf, snapshotOf } from "./plain-data.js";

/** A class's static method that runs its native constructor. */
export const CONSTRUCT = Symbol("construct");

export interface Constructible {
  [CONSTRUCT]?(args: unknown[]): Handle;
}

/** On a class's prototype: the asynchronous forms of its methods. */
export const ASYNC_METHODS = Symbol("async methods");
/** On what `object.async` gives: the object. */
export const SELF = Symbol("self");

/** A reference to a native object. The collector releases it, unless `dispose` has done so. */
export class FfiObject extends HandleOwner {
  /** @internal */
  readonly [CONTENTS] = contentsOf(this);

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

  /**
   * Each class's declaration gives this its type.
   * @internal
   */
  get async(): object {
    const methods = Reflect.get(this, ASYNC_METHODS) as object | undefined;
    return Object.create(methods ?? null, { [SELF]: { value: this } }) as object;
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

  /** The type key and the fields, on one line. */
  override toString(): string {
    return inspect(this, { breakLength: Infinity, compact: true });
  }

  /** The fields or elements. Integers become numbers where that is exact, and otherwise strings. */
  toJSON(): unknown {
    return jsonOf(this);
  }

  /** @internal */
  [SNAPSHOT](): unknown {
    return snapshotOf(this);
  }

  /**
   * Fields are getters on the prototype, which `console.log` would not show.
   * @internal
   */
  [inspect.custom](depth: number, options: InspectOptions): string {
    if (handleOf(this).isReleased) return `${this.typeKey} (disposed)`;
    if (isHeld(handleOf(this))) return `${this.typeKey} (in use by an asynchronous call)`;
    if (depth < 0) return `[${this.typeKey}]`;
    const fields: Record<string, unknown> = {};
    for (const name of fieldNamesOf(this)) {
      try {
        fields[name] = Reflect.get(this, name);
      } catch (error) {
        fields[name] = `<${String(error)}>`;
      }
    }
    const content = Symbol.iterator in this ? [...(this as Iterable<unknown>)] : fields;
    return `${this.typeKey} ${inspect(content, { ...options, depth })}`;
  }
}
