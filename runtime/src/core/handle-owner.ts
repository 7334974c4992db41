import { isObject } from "./guards.js";
import { type Handle, NO_HANDLE } from "./handle.js";

/** The handle of a native object's wrapper, and `NO_HANDLE` for any other value. */
export let handleOf: (value: unknown) => Handle;

/** Keeps a wrapper's handle where user code can neither read nor forge it. */
export class HandleOwner {
  readonly #handle: Handle;

  protected constructor(handle: Handle) {
    this.#handle = handle;
  }

  static {
    handleOf = (value) => (isObject(value) && #handle in value ? value.#handle : NO_HANDLE);
  }
}
