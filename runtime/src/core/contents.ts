// Deep equality for wrappers. Their state is private or native, and node:assert, vitest and Jest
// look only at own enumerable properties, so without one of those any two wrappers would be equal.

/** The key of that property. No identifier, so that it hides no member of a native class. */
export const CONTENTS = "[contents]";

/** A wrapper's method that gives its present value as plain data. */
export const SNAPSHOT = Symbol("snapshot");

interface Wrapper {
  [SNAPSHOT](): unknown;
}

class NativeContents {
  readonly #wrapper: Wrapper;

  constructor(wrapper: Wrapper) {
    this.#wrapper = wrapper;
  }

  static reveal(contents: NativeContents): NativeContents {
    if (Object.hasOwn(contents, "value")) return contents;
    const get = (): unknown => contents.#wrapper[SNAPSHOT]();
    return Object.defineProperty(contents, "value", { get, enumerable: true });
  }
}

const REVEAL_ON_DEMAND: ProxyHandler<NativeContents> = {
  ownKeys: (contents) => Reflect.ownKeys(NativeContents.reveal(contents)),
  getOwnPropertyDescriptor: (contents, key) =>
    Reflect.getOwnPropertyDescriptor(NativeContents.reveal(contents), key),
  has: (contents, key) => Reflect.has(NativeContents.reveal(contents), key),
  get: (contents, key): unknown => Reflect.get(NativeContents.reveal(contents), key),
  preventExtensions: (contents) => Reflect.preventExtensions(NativeContents.reveal(contents)),
};

/**
 * The value for a wrapper's `CONTENTS`. Defining a getter on each wrapper would take five times as
 * long as making this proxy, which adds one only when somebody looks. A proxy also makes
 * `structuredClone` throw, where it would otherwise give `{}`.
 */
export function contentsOf(wrapper: Wrapper): object {
  return new Proxy(new NativeContents(wrapper), REVEAL_ON_DEMAND);
}

/** The snapshot of a wrapper that has been disposed of. It equals no other. */
export function disposed(): unknown {
  return Symbol("disposed");
}
