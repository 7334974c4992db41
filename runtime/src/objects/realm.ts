import { lineageOf } from "../builtins.js";
import { Tag } from "../frame.js";
import type { Handle } from "../handle.js";
import { Module } from "./module.js";
import { FfiObject } from "./object.js";

export type Wrap = (handle: Handle) => FfiObject;

/** The first class that any SDK gave each type key. */
const everyClass = new Map<string, Wrap>();
let classCount = 0;

const wrapPlain: Wrap = (handle) =>
  Reflect.construct(handle.tag === Tag.Module ? Module : FfiObject, [handle]) as FfiObject;

/** How one SDK wants its results. */
export class Realm {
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
    let wrap = this.#byTypeIndex.get(handle.tag);
    if (!wrap) {
      const lineage = handle.tag === Tag.Module ? [] : lineageOf(handle.tag);
      const nearestIn = (classes: Map<string, Wrap>): Wrap | undefined =>
        lineage.map((key) => classes.get(key)).find(Boolean);
      wrap = nearestIn(this.#classes) ?? nearestIn(everyClass) ?? wrapPlain;
      this.#byTypeIndex.set(handle.tag, wrap);
    }
    return wrap(handle);
  }
}
