import type { Binding } from "../call/binding.js";
import { type ClassRegistry, type Codec, kept, reader } from "../call/codec.js";
import { any } from "../call/codecs/any.js";
import { registerClassCodec } from "../call/codecs/class-codecs.js";
import { map, mapping } from "../call/codecs/containers.js";
import { int64Number } from "../call/codecs/integers.js";
import { bool } from "../call/codecs/scalars.js";
import { Tag } from "../core/frame.js";
import { type Handle, retain } from "../core/handle.js";
import { memo } from "../core/memo.js";
import { bindBuiltin } from "./builtins.js";
import { sharedRegistry } from "./class-registry.js";
import { object } from "./codec.js";
import { type Input, operationBinder } from "./containers.js";
import { FfiObject } from "./object.js";
import type { Value } from "./values.js";

type Operations = Record<"size" | "get" | "set" | "has" | "delete" | "clear" | "snapshot", Binding>;

function bindOperations(key: Codec, value: Codec, registry: ClassRegistry): Operations {
  const self = object("ffi.Dict");
  const bind = operationBinder("Dict", registry);
  return {
    size: bind("Size", "size", {}, int64Number),
    get: bind("GetItem", "get", { key }, value),
    set: bind("SetItem", "set", { key, value }),
    has: bind("Count", "has", { key }, bool),
    delete: bind("Erase", "delete", { key }),
    clear: bind("Clear", "clear"),
    snapshot: bindBuiltin("identity", "Dict.toMap", registry, self, map(key, value)),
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
    const operationsIn = memo((registry: ClassRegistry) =>
      bindOperations(kept(key), kept(value), registry),
    );
    return (cell, registry) => new Dict(retain(cell), operationsIn(registry));
  }

  /** A new native dict. Its entries come back as from an `Any`, so integers as `bigint`. */
  static from<K = Value, V = Value, KIn = Input<K>, VIn = Input<V>>(
    entries: NoInfer<ReadonlyMap<KIn, VIn> | Readonly<Record<string, VIn>>> = {},
  ): Dict<K, V, KIn, VIn> {
    copyIn ??= bindBuiltin("identity", "Dict.from", sharedRegistry, anyDict, anyDict);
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

export function dict(key: Codec, value: Codec): Codec {
  const { read } = reader("a Dict", [Tag.Dict], Dict.reader(key, value));
  return { ...mapping(Tag.Dict, key, value), read };
}

const anyDict = dict(any, any);
registerClassCodec({ ...anyDict, tags: [Tag.Dict] });
