import { types } from "node:util";

// These ask the engine, so they hold across `vm` contexts and no prototype can fool them.
export const { isArrayBuffer, isMap, isNativeError, isPromise, isProxy, isUint8Array } = types;

export function isObject(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === "object" && value !== null;
}

/** An object literal, from any `vm` context. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (!isObject(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function isFunction(value: unknown): value is (...args: unknown[]) => unknown {
  return typeof value === "function";
}

/** Whether a value is a whole number from 0 up to, but not including, the limit. */
export function isBelow(limit: number, value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) < limit;
}
