// Typed arrays, read through the built-in getters: an instance or a subclass could lie.

function getter<T>(prototype: unknown, key: PropertyKey): (self: unknown) => T {
  const get = Object.getOwnPropertyDescriptor(prototype, key)?.get;
  // Bound, so that V8 can inline each getter. Closures would share their type feedback.
  return Function.prototype.call.bind(get ?? (() => undefined)) as (self: unknown) => T;
}

const typedArrays: unknown = Object.getPrototypeOf(Uint8Array.prototype);
export const kindOf = getter<string | undefined>(typedArrays, Symbol.toStringTag);
export const bufferOf = getter<ArrayBuffer>(typedArrays, "buffer");
export const byteLengthOf = getter<number>(typedArrays, "byteLength");
export const lengthOf = getter<number>(typedArrays, "length");
export const isResizable = getter<boolean | undefined>(ArrayBuffer.prototype, "resizable");

/** Also true of a view whose buffer has shrunk past it. */
export function isDetached(array: ArrayBufferView): boolean {
  if (byteLengthOf(array) > 0) return false;
  try {
    Uint8Array.prototype.at.call(array, 0);
    return false;
  } catch {
    return true;
  }
}
