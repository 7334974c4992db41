import { bindBuiltin, sharedRealm } from "../builtins.js";
import type { Binding } from "../call/binding.js";
import { type Codec, kept } from "../call/codec.js";
import { anyList } from "../codecs/any.js";
import { t } from "../codecs/index.js";
import { describeValue } from "../errors.js";
import { type Handle, retain } from "../handle.js";
import { memo } from "../memo.js";
import type { Value } from "../values.js";
import { type Input, operationBinder } from "./containers.js";
import { FfiObject } from "./object.js";
import type { Realm } from "./realm.js";

type Operations = Record<
  "size" | "get" | "set" | "push" | "insert" | "remove" | "clear" | "snapshot",
  Binding
>;

function bindOperations(value: Codec, realm: Realm): Operations {
  const [list, index] = [t.object("ffi.List"), t.int64];
  const bind = operationBinder("List", realm);
  return {
    size: bind("Size", "length", {}, t.int64Number),
    get: bind("GetItem", "get", { index }, value),
    set: bind("SetItem", "set", { index, value }),
    push: bind("Append", "push", { value }),
    insert: bind("Insert", "insert", { index, value }),
    remove: bind("Pop", "remove", { index }, value),
    clear: bind("Clear", "clear"),
    snapshot: bindBuiltin("identity", "List.toArray", realm, list, t.array(value)),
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
    const operationsIn = memo((realm: Realm) => bindOperations(kept(element), realm));
    return (cell, realm) => new List(retain(cell), operationsIn(realm));
  }

  /** A new native list. Its elements come back as from an `Any`, so integers as `bigint`. */
  static from<T = Value, In = Input<T>>(elements: Iterable<NoInfer<In>> = []): List<T, In> {
    copyIn ??= bindBuiltin("identity", "List.from", sharedRealm, anyList, anyList);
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
