// What is timed. A call is text, so that every binding gets the same loop with feedback of its own.

export interface NativeCall {
  name: string;
  args: string;
}

export interface Case {
  title: string;
  /** A statement that JavaScript and Python read alike, unless `python` is given. */
  statement: string;
  python?: string;
  /** The least ratio of Python's time to ours. */
  speedUp: number;
  /** The calls that the statement makes, where it is compared with the floor. */
  calls?: NativeCall[];
  /** The greatest ratio of our time to the floor. */
  aboveFloor?: number;
}

const NOP = { name: "bench.nop", args: "" };
const ADD = { name: "bench.add", args: "1, 2" };
const TENSORS = { name: "bench.tensors", args: "a, b, c" };
const ATTENTION = { name: "bench.attention", args: "a, b, c, a, b, 16, c, a, b, c, a" };

/** The names that kernels.cc's macros make: three digits, the last of them below 4. */
const MANY = Array.from({ length: 36 }, (_, index) =>
  [Math.floor(index / 12), Math.floor(index / 4) % 3, index % 4].join(""),
).flatMap((digits) => [NOP, ADD, TENSORS].map(({ name, args }) => ({ name: name + digits, args })));

const ARGUMENT_BY_LETTER = { i: "1", f: "0.5", t: "a", b: "yes" };

/** The names that kernels.cc's other macros make: a letter for each of four parameters. */
const MIXED = ["ift", "ift", "ift", "iftb"]
  .reduce(
    (names, letters) => names.flatMap((name) => [...letters].map((letter) => name + letter)),
    [""],
  )
  .map((letters) => ({
    name: `mixed.${letters}`,
    args: [...letters].map((letter) => ARGUMENT_BY_LETTER[letter as "i"]).join(),
  }));

function statementOf(calls: NativeCall[]): string {
  return calls.map(({ name, args }) => `${name}(${args})`).join("; ");
}

function nearFloor(title: string, calls: NativeCall[]): Case {
  return { title, statement: statementOf(calls), speedUp: 5, calls, aboveFloor: 2.5 };
}

export const CASES: Case[] = [
  // First, so that the others run in a process that has used many functions.
  nearFloor(`${MANY.length} functions in turn`, MANY),
  {
    title: `${MIXED.length} signatures in turn`,
    statement: statementOf(MIXED),
    speedUp: 1,
    calls: MIXED,
  },
  nearFloor("no arguments", [NOP]),
  nearFloor("two integers", [ADD]),
  nearFloor("three tensors", [TENSORS]),
  {
    title: "attention, 11 parameters",
    statement: statementOf([ATTENTION]),
    speedUp: 2.5,
    calls: [ATTENTION],
  },
  { title: "three typed arrays", statement: "bench.tensors(x, y, z)", speedUp: 3 },
  {
    title: "a tuple of three tensors",
    statement: "bench.tuple([a, b, c])",
    python: "bench.tuple((a, b, c))",
    speedUp: 3,
  },
  {
    title: "a tensor, null, a shape, a dtype",
    statement: 'bench.layout(a, null, [2, 3], "float32")',
    python: "bench.layout(a, None, (2, 3), float32)",
    speedUp: 3,
  },
  { title: "a 4-byte string", statement: 'bench.text("relu")', speedUp: 1 },
  { title: "a 20-byte string", statement: 'bench.text("fused_add_rmsnorm_v2")', speedUp: 1 },
  { title: "an array of 100 integers", statement: "bench.count(integers)", speedUp: 3 },
  { title: "a callback", statement: "bench.apply(increment, 1)", speedUp: 2.5 },
  { title: "a method", statement: "counter.plus(1)", speedUp: 1 },
  {
    title: "a returned tensor, disposed of",
    statement: "bench.make().dispose()",
    python: "bench.make()",
    speedUp: 1,
  },
];

/** Two of our own statements, and the greatest ratio of the first one's time to the second's. */
export const PAIRS: { title: string; statements: [string, string]; atMost: number }[] = [
  {
    title: "11 arguments: by name / positional",
    statements: [
      "bench.attention({ query: a, keys: b, values: c, tables: a, lengths: b, block_size: 16, " +
        "longest: c, sums: a, logits: b, partial: c, out: a })",
      statementOf([ATTENTION]),
    ],
    atMost: 1.2,
  },
  {
    title: "a live Dict: 20,000 entries / 1 entry",
    statements: ["bench.size(largeDict)", "bench.size(smallDict)"],
    atMost: 1.2,
  },
];

/** A call of scalars and tensors, which must allocate nothing. */
export const ALLOCATION_FREE = "bench.scale(a, 0.5, 1, true)";
