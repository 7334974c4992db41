// Stopping calls: by an AbortSignal, or by Ctrl-C.
import { AsyncLocalStorage } from "node:async_hooks";
import { native } from "../core/addon.js";
import { checking, FfiError, rejectValue } from "../core/errors.js";
import { isFunction, isObject } from "../core/guards.js";

declare global {
  // Merges with Node's or the DOM's, and lets a project that has neither compile.
  // eslint-disable-next-line @typescript-eslint/no-empty-object-type
  interface AbortSignal {}
}

/** Those of all the enclosing `withSignal` scopes. */
export type Signals = readonly AbortSignal[];

const NO_SIGNALS: Signals = [];
/** Made by the first `withSignal`, so that other programs need not look. */
let storage: AsyncLocalStorage<Signals> | undefined;

export function currentSignals(): Signals {
  return storage?.getStore() ?? NO_SIGNALS;
}

export function runWithSignals<T>(signals: Signals, body: () => T): T {
  if (signals === currentSignals()) return body();
  if (!storage) native.watchSignals(() => firstAborted(currentSignals()) !== undefined);
  return (storage ??= new AsyncLocalStorage()).run(signals, body);
}

export function firstAborted(signals: Signals): AbortSignal | undefined {
  return signals.find((signal) => signal.aborted);
}

/**
 * Runs `body` with a signal for its native calls: across `await` too, and for this task alone. Once
 * it is aborted, asynchronous calls that have not started reject with its reason, and running calls
 * see it through `TVMFFIEnvCheckSignals`. An undefined signal changes nothing.
 */
export function withSignal<T>(signal: AbortSignal | undefined, body: () => T): T {
  if (signal === undefined) return body();
  checking("withSignal", "parameter signal", () => {
    const given: unknown = signal;
    const isSignal = isObject(given) && "aborted" in given && isFunction(given["addEventListener"]);
    if (!isSignal) rejectValue("an AbortSignal", signal);
  });
  return runWithSignals([...new Set([...currentSignals(), signal])], body);
}

/** The pending calls of each signal. They share one listener, since Node warns of more than ten. */
const watchers = new WeakMap<AbortSignal, { calls: Set<number>; abortAll: () => void }>();

/** Aborts the call when the signal says so, until `unwatch`. */
export function watch(signal: AbortSignal, call: number): void {
  let watcher = watchers.get(signal);
  if (!watcher) {
    const calls = new Set<number>();
    // The last first, or dropping one call would start the next.
    const abortAll = (): void => [...calls].reverse().forEach((each) => native.abortCall(each));
    watchers.set(signal, (watcher = { calls, abortAll }));
    signal.addEventListener("abort", abortAll);
  }
  watcher.calls.add(call);
}

export function unwatch(signal: AbortSignal, call: number): void {
  const watcher = watchers.get(signal);
  if (!watcher?.calls.delete(call) || watcher.calls.size > 0) return;
  watchers.delete(signal);
  signal.removeEventListener("abort", watcher.abortAll);
}

/** Whether this is what a callee throws after `TVMFFIEnvCheckSignals` has told it to stop. */
export function isStopped(error: FfiError): boolean {
  return error.kind === "EnvErrorAlreadySet";
}

/** What a call throws that was stopped by no AbortSignal. */
export function interruption(label: string): FfiError {
  return new FfiError("KeyboardInterrupt", `${label} was interrupted by Ctrl-C.`);
}

// Ctrl-C ends the process unless the program listens for it. Node installs its handler for the
// first listener, in a "newListener" listener that runs before this one.
if (process.listenerCount("SIGINT") > 0) native.watchInterrupts();
process.on("newListener", (event) => {
  if (event === "SIGINT" && process.listenerCount(event) === 0) native.watchInterrupts();
});
