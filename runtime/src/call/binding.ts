import { defineMember } from "../define-member.js";
import type { Handle } from "../handle.js";
import type { Realm } from "../objects/realm.js";
import type { BoundFunction, NativeFunction } from "../values.js";
import type { Signature } from "./codec.js";
import { invoke, invokeAsync, type Target } from "./invoke.js";
import type { Call } from "./specialize.js";
import { LazyCall, stubFor } from "./stubs.js";

/** A native function that is looked up and compiled when first used, and then kept for good. */
export class Binding extends LazyCall {
  #target: Target | undefined;

  constructor(
    readonly label: string,
    private readonly realm: Realm,
    private readonly describe: () => Signature,
    private readonly resolve: (signature: Signature) => Handle,
  ) {
    super();
    this.source = this;
  }

  get target(): Target {
    if (this.#target) return this.#target;
    const signature = this.describe();
    const handle = this.resolve(signature);
    return (this.#target = { label: this.label, realm: this.realm, signature, handle });
  }
}

interface Source {
  readonly label: string;
  readonly target: Target;
}

/** What each function of ours calls, so that passing one back skips JavaScript. */
const sources = new WeakMap<object, Source>();

export function targetOf(value: object): Target | undefined {
  return sources.get(value)?.target;
}

function publish(call: Call, source: Source): BoundFunction {
  sources.set(call, source);
  defineMember(call, "name", source.label);
  const async = (...args: unknown[]): Promise<unknown> => invokeAsync(source, args);
  return Object.assign(call, { async }) as BoundFunction;
}

export function functionOf(binding: Binding): BoundFunction {
  return publish(stubFor(binding), binding);
}

/** A function that is not worth a wrapper of its own. */
export function generalFunction(source: Source): BoundFunction {
  return publish((...args) => invoke(source.target, args), source);
}

/** A function that owns its handle. Such functions come and go. */
export function ownedFunction(
  label: string,
  signature: Signature,
  handle: Handle,
  realm: Realm,
): NativeFunction {
  const dispose = (): void => handle.release();
  const call = generalFunction({ label, target: { label, signature, handle, realm } });
  return Object.assign(call, { dispose, [Symbol.dispose]: dispose });
}
