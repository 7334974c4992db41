import { bindBuiltin, sharedRealm } from "../builtins.js";
import type { Binding } from "../call/binding.js";
import { type Codec, kept } from "../call/codec.js";
import { anyDict } from "../codecs/any.js";
import { t } from "../codecs/index.js";
import { type Handle, retain } from "../handle.js";
import { memo } from "../memo.js";
import type { Value } from "../values.js";
import { type Input, operationBinder } from "./containers.js";
import { FfiObject } from "./object.js";
import type { Realm } from "./realm.js";

type Operations = Record<"size" | "get" | "set" | "has" | "delete" | "clear" | "snapshot", Binding>;

function bindOperations(key: Codec, value: Codec, realm: Realm): Operations {
  const dict = t.object("ffi.Dict");
  const bind = operationBinder("Dict", realm);
  return {
    size: bind("Size", "size", {}, t.int64Number),
    get: bind("GetItem", "get", { key }, value),
    set: bind("SetItem", "set", { key, value }),
    has: bind("Count", "has", { key }, t.bool),
    delete: bind("Erase", "delete", { key }),
    clear: bind("Clear", "clear"),
    snapshot: bindBuiltin("identity", "Dict.toMap", realm, dict, t.map(key, value)),
  };
}

let copyIn: Binding | undefined;

/** A mutable map that native code shares. It gives `K` and `V`, and takes `KIn` and `VIn`. */
export class Dict<K = Value, V = Value, KIn = Input<K>, VIn = Input<V>> extends FfiObject {
  readonly #operations: Operations;

  private constructor(handle: Handle, operations: Operations) {
    super(handle);
    this.#operations = operations;
  }

  /** @internal */
  static reader(key: Codec, value: Codec): Codec["read"] {
    const operationsIn = memo((realm: Realm) => bindOperations(kept(key), kept(value), realm));
    return (cell, realm) => new Dict(retain(cell), operationsIn(realm));
  }

  /** A new native dict. Its entries come back as from an `Any`, so integers as `bigint`. */
  static from<K = Value, V = Value, KIn = Input<K>, VIn = Input<V>>(
    entries: NoInfer<ReadonlyMap<KIn, VIn> | Readonly<Record<string, VIn>>> = {},
  ): Dict<K, V, KIn, VIn> {
    copyIn ??= bindBuiltin("identity", "Dict.from", sharedRealm, anyDict, anyDict);
    // A live one would cross as itself.
    return copyIn.call(entries instanceof Dict ? entries.toMap() : entries) as Dict<K, V, KIn, VIn>;
  }

  get size(): number {
    return this.#operations.size.call(this) as number;
  }

  has(key: KIn): boolean {
    return this.#operations.has.call(this, key) as boolean;
  }

  get(key: KIn): V | undefined {
    return this.has(key) ? (this.#operations.get.call(this, key) as V) : undefined;
  }

  set(key: KIn, value: VIn): this {
    this.#operations.set.call(this, key, value);
    return this;
  }

  delete(key: KIn): boolean {
    const had = this.has(key);
    if (had) this.#operations.delete.call(this, key);
    return had;
  }

  clear(): void {
    this.#operations.clear.call(this);
  }

  toMap(): Map<K, V> {
    return this.#operations.snapshot.call(this) as Map<K, V>;
  }

  keys(): IterableIterator<K> {
    return this.toMap().keys();
  }

  values(): IterableIterator<V> {
    return this.toMap().values();
  }

  /** Over the entries as they are now. */
  [Symbol.iterator](): IterableIterator<[K, V]> {
    return this.toMap().entries();
  }
}
