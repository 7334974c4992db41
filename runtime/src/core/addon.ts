import { DEFERRED, sharedBuffer, SPILLED, TEMPORARIES, TOP, word, words } from "./frame.js";
import { explainAddonFailure, locateAddon, locateTvmFfi } from "./locate.js";

/** The addon. A `cell` is a position in the shared memory; `put…` makes a temporary there. */
interface Addon {
  attach(buffer: ArrayBuffer, hasV8: boolean): void;
  open(path: string): number;
  builtinSignatures(): Record<string, string>;
  createBuiltin(cell: number, name: string): void;
  call: () => void;
  callWithInlineValues: (...operands: unknown[]) => void;
  /** `owners` is 0 for a thread-safe call. Gives an id that is valid until `onDone` runs. */
  callAsync(frame: number, temporaryMark: number, onDone: () => void, owners: number): number;
  nameFunction(low: number, high: number, name: string): void;
  abortCall(call: number): void;
  isHeld(low: number, high: number): number;
  markThreadSafe(typeIndex: number): void;
  watchSignals(isAborted: () => boolean): void;
  watchInterrupts(): void;
  /** Gives 0 where TVM-FFI has no BigInt. */
  putBigInt(cell: number, value: bigint): number;
  getBigInt(cell: number): bigint;
  putString(cell: number, text: string, raw: boolean): void;
  putBytes(cell: number, content: Uint8Array, raw: boolean): void;
  putTypedArray(cell: number, array: ArrayBufferView): void;
  addressOf(array: ArrayBufferView): bigint;
  putCallback(cell: number, run: () => void): void;
  putError(cell: number, box: { thrown: unknown }, kind: string, text: string, stack: string): void;
  spill(chunk: number): void;
  putContainer(cell: number, tag: number, lastChunk: number, count: number): void;
  getString: (cell: number, release: boolean) => string;
  getBytes(cell: number): ArrayBuffer;
  getChunk(cell: number, first: number, chunk: number): number;
  getError(cell: number): { thrown: unknown } | [kind: string, text: string, stack: string];
  getTensorBuffer(cell: number): ArrayBuffer;
  /** Gives the addon's error messages the names of dtypes and device types, by their codes. */
  setNames(dtypes: Record<number, string>, devices: Record<number, string>): void;
  retain(cell: number): void;
  /** Replaces the object in the cell at the top by whether anybody else holds it. */
  testShared(): void;
  keepResult(cell: number): void;
  unwind(temporaryMark: number, spillMark: number): void;
  /** Drops a reference to the object at `RELEASED_OBJECT`. */
  release(): void;
  track(handle: object, slot: number): void;
  /** Releases the objects whose handles the collector has freed, ahead of their finalizers. */
  releaseCollected(): void;
  untrack(handle: object): void;
  countLive(): number;
  prepareExit(): void;
}

/** Whether the addon can share V8's backing stores, which outlive a transfer or a worker. */
export const hostIsNode = !["bun", "deno", "electron"].some((host) => host in process.versions);

function loadAddon(): Addon {
  const path = locateAddon();
  const module = { exports: {} as Addon };
  try {
    process.dlopen(module, path);
  } catch (cause) {
    throw explainAddonFailure(cause);
  }
  module.exports.attach(sharedBuffer, hostIsNode);
  // process.exit() runs no clean-up hook.
  process.once("exit", () => module.exports.prepareExit());
  return module.exports;
}

export const native = loadAddon();

let isOpen = false;
let offeredTvmFfi: (() => string) | undefined;

/** Offers an SDK's own libtvm_ffi. The first offer stands. */
export function offerTvmFfi(path: string | (() => string)): void {
  offeredTvmFfi ??= typeof path === "string" ? () => path : path;
}

export function openTvmFfi(): void {
  isOpen ||= native.open("") !== 0 || native.open(locateTvmFfi(offeredTvmFfi)) !== 0;
}

/** How full the stack and the addon's lists of temporaries were at one moment. */
export class Mark {
  readonly top = word(TOP);
  readonly temporaries = word(TEMPORARIES);
  readonly spilled = word(SPILLED);

  /** Gives back all that was taken since. */
  unwind(): void {
    const { temporaries, spilled } = this;
    words[TOP] = this.top;
    if (word(TEMPORARIES) !== temporaries || word(SPILLED) !== spilled || word(DEFERRED) !== 0) {
      native.unwind(temporaries, spilled);
    }
  }
}
