import type { Group } from "./groups.js";

/** Clang merges the name tables of a longer chain, and then writes a header that crashes it. */
export const MAX_LAYERS = 4;

/** Building a layer costs more than parsing its text once, and has a fixed cost too. */
const BUILD_FACTOR = 1.4;
const BUILD_WEIGHT = 30_000;

/** The groups whose layers stand on each other, from the bottom up. */
export type Chain = Group[];

interface Choice {
  chain: Chain;
  /** The bytes of code that the group and its subgroups need not parse, less those built. */
  saving: number;
}

export interface Circumstances {
  /** How many layers a chain may have. */
  room: number;
  /** The weight of what every file reads first. */
  prelude: number;
  /** How often each file will be parsed. */
  parses: number;
}

/** Decides which groups get a layer, so that the least is parsed in all. */
export class Chooser {
  readonly #choices = new Map<Group, Map<string, Choice>>();

  constructor(readonly circumstances: Circumstances) {}

  /** Of several trees of the same sources, the one whose layers save most. */
  best(trees: Group[]): Group {
    const savingOf = (tree: Group): number => this.#choose(tree, []).saving;
    return trees.reduce((best, tree) => (savingOf(tree) > savingOf(best) ? tree : best));
  }

  /** Whether a group that could stand on `below` does better with a layer of its own. */
  deservesLayer(group: Group, below: Chain): boolean {
    return this.#choose(group, below).chain.at(-1) === group;
  }

  /** On a full chain, a new layer takes the top one's place and repeats its text. */
  baseFor<Link>(chain: Link[]): Link[] {
    return chain.slice(0, this.circumstances.room - 1);
  }

  #choose(group: Group, below: Chain): Choice {
    const base = this.baseFor(below);
    const choices = this.#choices.get(group) ?? new Map<string, Choice>();
    this.#choices.set(group, choices);
    // Nothing else about a chain bears on the saving.
    const key = `${below.length} ${base.at(-1)?.weight} ${below.at(-1)?.weight}`;
    let choice = choices.get(key);
    if (!choice) {
      const without = this.#standOn(below, group);
      const own = this.#standOn([...base, group], group);
      own.saving -=
        BUILD_WEIGHT + BUILD_FACTOR * (this.#weightOf(own.chain) - this.#weightOf(base));
      choice = own.saving > without.saving ? own : without;
      choices.set(key, choice);
    }
    return choice;
  }

  #standOn(chain: Chain, group: Group): Choice {
    let saving = group.files.length * this.circumstances.parses * this.#weightOf(chain);
    for (const subgroup of group.subgroups) saving += this.#choose(subgroup, chain).saving;
    return { chain, saving };
  }

  #weightOf(chain: Chain): number {
    const top = chain.at(-1);
    return top ? top.weight + this.circumstances.prelude : 0;
  }
}
