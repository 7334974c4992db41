import type { ClassRegistry } from "../call/codec.js";
import type { Tag } from "../core/frame.js";
import type { Handle } from "../core/handle.js";
import { lineageOf } from "./lineage.js";
import { FfiObject } from "./object.js";

export type Wrap = (handle: Handle) => FfiObject;

/** The first class that any SDK gave each type key. */
const everyClass = new Map<string, Wrap>();
let classCount = 0;

/** The runtime's own classes, which no SDK replaces. */
export const runtimeClasses = new Map<Tag, Wrap>();

const wrapPlain: Wrap = (handle) => Reflect.construct(FfiObject, [handle]) as FfiObject;

/** The classes of one SDK. */
export class SdkClasses implements ClassRegistry {
  readonly #classes = new Map<string, Wrap>();
  readonly #byTypeIndex = new Map<number, Wrap>();
  #classesSeen = 0;

  constructor(readonly integersAsNumbers: boolean) {}

  define(typeKey: string, wrap: Wrap): void {
    this.#classes.set(typeKey, wrap);
    if (!everyClass.has(typeKey)) everyClass.set(typeKey, wrap);
    classCount++;
  }

  /** Gives an object its most derived class: this SDK's, whose names the caller expects, or else another's. */
  wrap(handle: Handle): FfiObject {
    if (this.#classesSeen !== classCount) {
      this.#classesSeen = classCount;
      this.#byTypeIndex.clear();
    }
    let wrap = this.#byTypeIndex.get(handle.tag) ?? runtimeClasses.get(handle.tag);
    if (!wrap) {
      const lineage = lineageOf(handle.tag);
      const nearestIn = (classes: Map<string, Wrap>): Wrap | undefined =>
        lineage.map((key) => classes.get(key)).find(Boolean);
      wrap = nearestIn(this.#classes) ?? nearestIn(everyClass) ?? wrapPlain;
      this.#byTypeIndex.set(handle.tag, wrap);
    }
    return wrap(handle);
  }
}

/** For calls that no SDK made. */
export const sharedRegistry = new SdkClasses(false);
