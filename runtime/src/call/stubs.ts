// The functions that an SDK exports exist before their wrappers do, so each is a stub that
// forwards. Closures of one source would share V8's type feedback, and with many functions in use
// no stub could inline its wrapper. So each has a source of its own, made in batches to keep a
// large SDK quick to import.
import { type Call, fromText } from "./specialize.js";

const BATCH = 64;

class Slot {
  declare source: { readonly call: Call };

  /** Becomes a field that never changes, which V8 can inline through. */
  get call(): Call {
    const { call } = this.source;
    Object.defineProperty(this, "call", { value: call });
    return call;
  }
}

let slots: Slot[] = [];
let stubs: Call[] | undefined;

export function stubFor(source: { readonly call: Call }): Call {
  if (slots.length === 0) {
    slots = Array.from({ length: BATCH }, () => new Slot());
    const names = new Map(slots.map((slot, index) => [slot, `s${index}`]));
    stubs = fromText(
      names,
      `[${[...names.values()].map((name) => `(...a)=>${name}.call(...a)`).join()}]`,
    ) as Call[] | undefined;
  }
  const slot = slots.pop() as Slot;
  slot.source = source;
  return stubs?.pop() ?? ((...args) => slot.call(...args));
}
