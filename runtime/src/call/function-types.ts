export type AnyFunction = (...args: never[]) => unknown;

/** A native function, and its form that runs on another thread. */
export type WithAsync<F extends AnyFunction> = F & {
  async(...args: Parameters<F>): Promise<ReturnType<F>>;
};

export interface Owned {
  dispose(): void;
  [Symbol.dispose](): void;
}
