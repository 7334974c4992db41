// Some compilers' strings do not say which export they describe, or in what order. The export does:
// it checks its arguments before anything else, and a probe's arguments never pass.

export type Probe =
  /** Passes more arguments than any kernel has. */
  | { kind: "count"; name: string }
  /** Passes a string, which no parameter accepts, in each place in turn. */
  | { kind: "order"; name: string; count: number };

type Export = (...args: (null | boolean | string)[]) => unknown;

export const MAX_PARAMETERS = 1000;

/** Gives the messages of the errors. Runs in the process that has the library open. */
export function runProbe(probe: Probe, call: Export): string[] {
  const rejectionOf = (args: Parameters<Export>): string => {
    try {
      call(...args);
      return "";
    } catch (error) {
      return error instanceof Error ? error.message : "";
    }
  };
  if (probe.kind === "count") return [rejectionOf(Array<null>(MAX_PARAMETERS + 1).fill(null))];
  const args: Parameters<Export> = Array<string>(probe.count).fill("?");
  return args.map((_, index) => {
    const message = rejectionOf(args);
    // Every scalar parameter accepts a boolean, and every other one None.
    args[index] = / scalar \S+ expected /.test(message) ? false : null;
    return message;
  });
}
