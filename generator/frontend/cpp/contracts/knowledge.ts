import type { Candidate } from "./candidates.js";

/**
 * What is known of the arguments on some paths through a function. A value is named by its path
 * from a parameter, such as `0.dtype.bits`, `0.shape.-1` or `2.1.ndim`; a constant, by `=` and itself.
 */
export class Knowledge {
  constructor(
    /** By path: the values that a property may still have. Any value, if it is not listed. */
    readonly candidates = new Map<string, Candidate[]>(),
    /** By path: the representative of the values that are equal to it; a constant if there is one. */
    private readonly representatives = new Map<string, string>(),
  ) {}

  copy(): Knowledge {
    return new Knowledge(new Map(this.candidates), new Map(this.representatives));
  }

  /** The paths that are equal to something. */
  get paths(): string[] {
    return [...this.representatives.keys()];
  }

  /** Differs whenever something has been learned. */
  get summary(): string {
    const sizes = [...this.candidates.values()].map(({ length }) => length);
    return [
      ...sizes,
      this.representatives.size,
      new Set(this.representatives.values()).size,
    ].join();
  }

  find(path: string): string {
    return this.representatives.get(path) ?? path;
  }

  constantOf(path: string): number | undefined {
    const representative = this.find(path);
    return isConstant(representative) ? Number(representative.slice(1)) : undefined;
  }

  /** Returns false if the two cannot be equal. */
  equate(a: string, b: string): boolean {
    const [first, second] = [this.find(a), this.find(b)];
    if (first === second) return true;
    if (isConstant(first) && isConstant(second)) return false;
    const [kept, replaced] = isConstant(second) ? [second, first] : [first, second];
    for (const [path, representative] of this.representatives) {
      if (representative === replaced) this.representatives.set(path, kept);
    }
    for (const path of [a, b]) if (!isConstant(path)) this.representatives.set(path, kept);
    return true;
  }

  /** What holds both here and there. */
  join(other: Knowledge): Knowledge {
    const joined = new Knowledge();
    for (const [path, own] of this.candidates) {
      const others = other.candidates.get(path);
      if (others)
        joined.candidates.set(path, own === others ? own : [...new Set([...own, ...others])]);
    }
    const groups = new Map<string, string>();
    for (const [path, here] of this.representatives) {
      const there = other.representatives.get(path);
      if (there === undefined) continue;
      const group = `${here} ${there}`;
      if (!groups.has(group)) groups.set(group, here === there && isConstant(here) ? here : path);
      joined.representatives.set(path, groups.get(group) ?? path);
    }
    return joined;
  }
}

function isConstant(path: string): boolean {
  return path.startsWith("=");
}
