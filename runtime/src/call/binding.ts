import { native } from "../core/addon.js";
import { defineMember } from "../core/define-member.js";
import type { Handle } from "../core/handle.js";
import type { ClassRegistry, Signature } from "./codec.js";
import type { Owned, WithAsync } from "./function-types.js";
import { asyncForm, attemptAsync } from "./invoke-async.js";
import { invoke, type Target } from "./invoke.js";
import type { Call } from "./specialize.js";
import { LazyCall, stubFor } from "./stubs.js";

/** A native function that is looked up and compiled when first used, and then kept for good. */
export class Binding extends LazyCall {
  #target: Target | undefined;

  constructor(
    readonly label: string,
    private readonly registry: ClassRegistry,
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
    native.nameFunction(handle.low, handle.high, this.label);
    return (this.#target = { label: this.label, registry: this.registry, signature, handle });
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

function publish(call: Call, source: Source): WithAsync<Call> {
  sources.set(call, source);
  defineMember(call, "name", source.label);
  const async = asyncForm((_self, args, entry) => attemptAsync(source.target, args, entry));
  return Object.assign(call, { async });
}

export function functionOf(binding: Binding): WithAsync<Call> {
  return publish(stubFor(binding), binding);
}

/** A function that always takes the general path. */
export function generalFunction(source: Source): WithAsync<Call> {
  const call: Call = (...args) => invoke(source.target, args, call);
  return publish(call, source);
}

/** A function that owns its handle. It may be short-lived, so it gets no specialised wrapper. */
export function ownedFunction(
  label: string,
  signature: Signature,
  handle: Handle,
  registry: ClassRegistry,
  owner?: Handle,
): WithAsync<Call> & Owned {
  native.nameFunction(handle.low, handle.high, label);
  const dispose = (): void => handle.release();
  const call = generalFunction({ label, target: { label, signature, handle, registry, owner } });
  return Object.assign(call, { dispose, [Symbol.dispose]: dispose });
}
