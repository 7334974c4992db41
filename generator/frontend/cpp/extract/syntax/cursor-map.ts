import type { Cursor, TranslationUnit } from "../../clang/index.js";
import { append } from "../../../../model/collections.js";

/** A map by declaration: two cursors of one declaration are different objects. */
export class CursorMap<Value> {
  readonly #buckets = new Map<number, { key: Cursor; value: Value }[]>();

  get(key: Cursor): Value | undefined {
    return this.#entry(key)?.value;
  }

  set(key: Cursor, value: Value): void {
    (this.#entry(key) ?? this.#add(key, value)).value = value;
  }

  /** Computes a value once. A recursive request for it gets `meanwhile`. */
  remember(key: Cursor, meanwhile: Value, compute: () => Value): Value {
    const entry = this.#entry(key);
    if (entry) return entry.value;
    const added = this.#add(key, meanwhile);
    return (added.value = compute());
  }

  #add(key: Cursor, value: Value): { value: Value } {
    const entry = { key, value };
    append(this.#buckets, key.hash, entry);
    return entry;
  }

  #entry(key: Cursor): { key: Cursor; value: Value } | undefined {
    return this.#buckets.get(key.hash)?.find((entry) => entry.key.equals(key));
  }
}

/** Remembers what `compute` gives for as long as the declaration's unit lives. */
export function oncePerDeclaration<Value>(
  meanwhile: Value,
  compute: (declaration: Cursor) => Value,
): (declaration: Cursor) => Value {
  const units = new WeakMap<TranslationUnit, CursorMap<Value>>();
  return (declaration) => {
    const known = units.get(declaration.unit) ?? new CursorMap<Value>();
    units.set(declaration.unit, known);
    return known.remember(declaration, meanwhile, () => compute(declaration));
  };
}
