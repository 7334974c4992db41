import type { Handle } from "../handle.js";
import type { Realm } from "../objects/realm.js";
import type { BoundFunction } from "../values.js";
import type { Signature } from "./codec.js";
import { invoke, invokeAsync, type Target } from "./invoke.js";
import { type Call, specialize } from "./specialize.js";
import { stubFor } from "./stubs.js";

/** A native function that is looked up and compiled when first used, and then kept for good. */
export class Binding {
  #target: Target | undefined;
  #call: Call | undefined;

  constructor(
    readonly label: string,
    private readonly realm: Realm,
    private readonly describe: () => Signature,
    private readonly resolve: (signature: Signature) => Handle,
  ) {}

  get target(): Target {
    if (this.#target) return this.#target;
    const signature = this.describe();
    const handle = this.resolve(signature);
    return (this.#target = { label: this.label, realm: this.realm, signature, handle });
  }

  get call(): Call {
    return (this.#call ??= specialize(this.target));
  }
}

/** What each function of ours calls, so that passing one back skips JavaScript. */
const targets = new WeakMap<object, { readonly target: Target }>();

export function targetOf(value: object): Target | undefined {
  return targets.get(value)?.target;
}

function publish(call: Call, label: string, source: { readonly target: Target }): BoundFunction {
  targets.set(call, source);
  Object.defineProperty(call, "name", { value: label });
  const async = (...args: unknown[]): Promise<unknown> => invokeAsync(() => source.target, args);
  return Object.assign(call, { async }) as BoundFunction;
}

export function functionOf(binding: Binding): BoundFunction {
  return publish(stubFor(binding), binding.label, binding);
}

/** A function that owns its handle. It is not specialised, since such functions come and go. */
export function ownedFunction(target: Target): BoundFunction {
  const dispose = (): void => target.handle.release();
  const call = publish((...args) => invoke(target, args), target.label, { target });
  return Object.assign(call, { dispose, [Symbol.dispose]: dispose });
}
