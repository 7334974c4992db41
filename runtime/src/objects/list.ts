import type { Binding } from "../call/binding.js";
import { type ClassRegistry, type Codec, kept, reader } from "../call/codec.js";
import { any } from "../call/codecs/any.js";
import { registerClassCodec } from "../call/codecs/class-codecs.js";
import { array, uniform } from "../call/codecs/containers.js";
import { int64, int64Number } from "../call/codecs/integers.js";
import { describeValue } from "../core/errors.js";
import { Tag } from "../core/frame.js";
import { type Handle, retain } from "../core/handle.js";
import { memo } from "../core/memo.js";
import { bindBuiltin } from "./builtins.js";
import { sharedRegistry } from "./class-registry.js";
import { object } from "./codec.js";
import { type Input, operationBinder } from "./containers.js";
import { FfiObject } from "./object.js";
import type { Value } from "./values.js";

type Operations = Record<
  "size" | "get" | "set" | "push" | "insert" | "remove" | "clear" | "snapshot",
  Binding
>;

function bindOperations(value: Codec, registry: ClassRegistry): Operations {
  const [self, index] = [object("ffi.List"), int64];
  const bind = operationBinder("List", registry);
  return {
    size: bind("Size", "length", {}, int64Number),
    get: bind("GetItem", "get", { index }, value),
    set: bind("SetItem", "set", { index, value }),
    push: bind("Append", "push", { value }),
    insert: bind("Insert", "insert", { index, value }),
    remove: bind("Pop", "remove", { index }, value),
    clear: bind("Clear", "clear"),
    snapshot: bindBuiltin("identity", "List.toArray", registry, self, array(value)),
  };
}

let copyIn: Binding | undefined;

/** A mutable list that native code shares. It gives `T` and takes `In`. */
export class List<T = Value, In = Input<T>> extends FfiObject {
  readonly #operations: Operations;

  private constructor(handle: Handle, operations: Operations) {
    super(handle);
    this.#operations = operations;
  }

  /** @internal */
  static reader(element: Codec): Codec["read"] {
    const operationsIn = memo((registry: ClassRegistry) => bindOperations(kept(element), registry));
    return (cell, registry) => new List(retain(cell), operationsIn(registry));
  }

  /** A new native list. Its elements come back as from an `Any`, so integers as `bigint`. */
  static from<T = Value, In = Input<T>>(elements: Iterable<NoInfer<In>> = []): List<T, In> {
    copyIn ??= bindBuiltin("identity", "List.from", sharedRegistry, anyList, anyList);
    return copyIn.call([...elements]) as List<T, In>;
  }

  get length(): number {
    return this.#operations.size.call(this) as number;
  }

  #checked(index: number, length = this.length): number {
    if (Number.isInteger(index) && index >= 0 && index < length) return index;
    throw new RangeError(
      `List: the index must be at least 0 and below ${length}, got ${describeValue(index)}`,
    );
  }

  get(index: number): T {
    return this.#operations.get.call(this, this.#checked(index)) as T;
  }

  set(index: number, value: In): void {
    this.#operations.set.call(this, this.#checked(index), value);
  }

  push(...values: In[]): void {
    for (const value of values) this.#operations.push.call(this, value);
  }

  insert(index: number, value: In): void {
    this.#operations.insert.call(this, this.#checked(index, this.length + 1), value);
  }

  /** Takes an element out, and gives it. */
  remove(index: number): T {
    return this.#operations.remove.call(this, this.#checked(index)) as T;
  }

  pop(): T | undefined {
    return this.length === 0 ? undefined : this.remove(this.length - 1);
  }

  clear(): void {
    this.#operations.clear.call(this);
  }

  toArray(): T[] {
    return this.#operations.snapshot.call(this) as T[];
  }

  /** Over the elements as they are now. */
  [Symbol.iterator](): IterableIterator<T> {
    return this.toArray().values();
  }
}

export function list(element: Codec): Codec {
  const { read } = reader("a List", [Tag.List], List.reader(element));
  return { ...uniform(Tag.List, element), read };
}

const anyList = list(any);
registerClassCodec({ ...anyList, tags: [Tag.List] });
