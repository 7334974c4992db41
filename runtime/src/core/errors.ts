import { isObject } from "./guards.js";

/** An error that native code raised. */
export class FfiError extends Error {
  /** TVM-FFI's name for it, such as `ValueError`. The CUDA driver's are `CudaError`. */
  readonly kind: string;
  /** The native frames, innermost first. */
  readonly nativeStack: string;

  constructor(kind: string, message: string, nativeStack = "") {
    super(message);
    this.kind = kind;
    this.nativeStack = nativeStack;
    if (nativeStack) setOrigin(this, captureOrigin(new.target));
  }
}
FfiError.prototype.name = "FfiError";

/** The JavaScript frames of a call. */
export interface Origin {
  readonly stack?: string;
}

/** The frames below `entry`, which leaves out the runtime's own. */
export function captureOrigin(entry: object): Origin {
  const origin = {};
  Error.captureStackTrace(origin, entry as () => void);
  return origin;
}

/** Makes an error's stack its native frames, followed by those of the call. */
export function setOrigin(error: Error, origin: Origin): Error {
  const head = `${error.name}: ${error.message}\n${error instanceof FfiError ? error.nativeStack : ""}`;
  let stack: unknown;
  return Object.defineProperty(error, "stack", {
    // Joined only when read: formatting a stack runs the host's hooks, and is slow.
    get: () => (stack ??= head + String(origin.stack).split("\n").slice(1).join("\n")),
    set: (text: unknown) => (stack = text),
    configurable: true,
  });
}

/**
 * A value that does not fit its type. Codecs throw it, containers add to its path, and the call
 * turns it into a real error. It is no `Error`, since variants and overloads try many in turn.
 */
export class Mismatch {
  path = "";
  readonly #brand = true;

  /** Unlike `instanceof`, this runs no trap of a proxy that user code threw. */
  static is(value: unknown): value is Mismatch {
    return isObject(value) && #brand in value;
  }

  constructor(
    public expected: string,
    readonly actual: string,
    readonly Kind: new (message: string) => Error = TypeError,
  ) {}

  toError(subject: string, name: string): Error {
    const path = shortened(this.path, 60);
    return new this.Kind(`${subject}: ${name}${path} must be ${this.expected}, got ${this.actual}`);
  }
}

export function reject(
  expected: string,
  actual: string,
  Kind?: new (text: string) => Error,
): never {
  throw new Mismatch(expected, actual, Kind);
}

export function rejectValue(expected: string, value: unknown): never {
  reject(expected, describeValue(value));
}

export function rejectDisposed(expected: string): never {
  reject(expected, "one that has been disposed of");
}

/** Runs checks outside a call, and turns their mismatch into an error that names the subject. */
export function checking<T>(subject: string, name: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw Mismatch.is(error) ? error.toError(subject, name) : error;
  }
}

function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

export function describeValue(value: unknown): string {
  switch (typeof value) {
    case "string":
      return `the string ${JSON.stringify(shortened(value, 40))}`;
    case "number":
    case "boolean":
      return `the ${typeof value} ${value}`;
    case "bigint":
      return `the bigint ${value}n`;
    case "undefined":
      return "undefined";
    case "object":
      return value === null ? "null" : describeObject(value);
    default:
      return `a ${typeof value}`;
  }
}

function describeObject(value: object): string {
  try {
    if (Array.isArray(value)) return `an array of ${value.length}`;
    const { name } = value.constructor;
    if (name !== "Object") return `an instance of ${name}`;
  } catch {
    // A revoked proxy, or an object without a prototype.
  }
  return "an object";
}
