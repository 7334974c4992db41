/**
 * Describes a project's own class that checks a tensor through a chain of calls, such as
 * `Matcher({n, 128}).dtype<float>().verify(x)`. A chain with a method that is not listed is ignored.
 */
export interface MatcherDescription {
  /** What each method does, by its name. The constructor goes by the class's name. */
  methods: Record<string, MatcherRole>;
  /** Set if the matcher requires a contiguous tensor unless the chain has a `strides` method. */
  contiguous?: true;
  /** DLPack names for the C++ types given as template arguments, such as `{ __half: "float16" }`. */
  dtypes?: Record<string, string>;
  /** Classes whose objects take the first size, dtype or device that they meet, and then keep it. */
  symbols?: { classes: string[]; methods: Record<string, SymbolRole> };
}

export const MATCHER_ROLES = [
  "tensor",
  "shape",
  "rank",
  "dtype",
  "device",
  "contiguous",
  "strides",
  "verify",
  "other",
] as const;

export const SYMBOL_ROLES = ["get", "set", "options"] as const;

export type MatcherRole = (typeof MATCHER_ROLES)[number];
export type SymbolRole = (typeof SYMBOL_ROLES)[number];

/** By the class's qualified name. */
export type Matchers = Record<string, MatcherDescription>;
