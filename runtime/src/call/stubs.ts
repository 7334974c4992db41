// The functions that an SDK exports exist before their wrappers do, so each is a stub that
// forwards. Closures of one source would share V8's type feedback, and with many functions in use
// no stub could inline its wrapper. So each has a source of its own, made in batches to keep a
// large SDK quick to import.
import { fromText } from "./from-text.js";
import {
  type Call,
  type Callee,
  specialize,
  specializeByName,
  type Wrapper,
} from "./specialize.js";

const BATCH = 64;

export class LazyCall implements Callee {
  source!: Callee["source"];
  address!: bigint;
  flexible: Wrapper | undefined = undefined;

  /** Becomes a field that never changes, which V8 can inline through. */
  get call(): Call {
    const { target } = this.source;
    const value = specialize(target);
    this.address = target.handle.address;
    Object.defineProperty(this, "call", { value });
    return value;
  }

  get callByName(): Wrapper {
    const value = specializeByName(this.source.target);
    Object.defineProperty(this, "callByName", { value });
    return value;
  }
}

let slots: LazyCall[] = [];
let stubs: Call[] | undefined;

export function stubFor(source: Callee["source"]): Call {
  if (slots.length === 0) {
    slots = Array.from({ length: BATCH }, () => new LazyCall());
    const names = new Map(slots.map((slot, index) => [slot, `s${index}`]));
    stubs = fromText(
      names,
      `[${[...names.values()].map((name) => `(...a)=>${name}.call(...a)`).join()}]`,
    ) as Call[] | undefined;
  }
  const slot = slots.pop() as LazyCall;
  slot.source = source;
  return stubs?.pop() ?? ((...args) => slot.call(...args));
}
