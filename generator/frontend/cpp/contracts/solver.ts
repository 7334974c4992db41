import { DEVICE_TYPES } from "@ffi-gen/runtime/internal";
import { candidatesFor, deviceTerm, PROPERTIES } from "./candidates.js";
import type { Candidate, Property } from "./candidates.js";
import { Knowledge } from "./knowledge.js";
import { field, isOperation, isTruthValue, make, not, operandsOf, operationsOf } from "./terms.js";
import type { Operation, Term } from "./terms.js";

/** By path: the values that properties are tried with. */
type Values = Map<string, Term>;

/** How many joint values of the other properties in a test are tried. */
const MAX_COMBINATIONS = 32;
const MAX_ROUNDS = 8;

/** The numbers that make up each property, as the ends of their paths. */
export const COMPONENTS: Partial<Record<Property, string[]>> = {
  dtype: [".code", ".bits", ".lanes"],
  device: [".device_type"],
  ndim: [""],
};

/** Finds what follows from a condition. A value is dropped only if it makes the condition false. */
export class Solver {
  readonly universe: Record<Property, Candidate[]>;

  constructor(private readonly condition: Term) {
    this.universe = candidatesFor(condition);
  }

  /** Given that the tensors at these paths are there. Gives nothing if the condition cannot hold. */
  solve(present: string[]): Knowledge | undefined {
    let known: Knowledge | undefined = new Knowledge();
    for (const path of present)
      known.candidates.set(`${path}.present`, this.universe.present.slice(1));
    for (let round = 0, before = ""; round < MAX_ROUNDS && known.summary !== before; round++) {
      before = known.summary;
      known = this.#assume(this.condition, true, known);
      if (!known || !this.#shareCandidates(known) || !equateAxes(known)) return undefined;
    }
    return known;
  }

  /** May change `known`. */
  #assume(term: Term, truth: boolean, known: Knowledge): Knowledge | undefined {
    if (!isOperation(term)) return term === null || !!term === truth ? known : undefined;
    const [a = null, b = null, c = null] = term.operands;
    switch (term.op) {
      case "&&":
      case "||": {
        if ((term.op === "&&") === truth) {
          const first = this.#assume(a, truth, known);
          return first && this.#assume(b, truth, first);
        }
        const [first, second] = [known.copy(), known].map((start, index) => {
          const result = this.#assume(index === 0 ? a : b, truth, start);
          return result && equateAxes(result) ? result : undefined;
        });
        return first && second ? first.join(second) : (first ?? second);
      }
      case "choose": {
        const [ifTrue, ifFalse] = truth ? [b, c] : [not(b), not(c)];
        const cases = [make("&&", [a, ifTrue]), make("&&", [not(a), ifFalse])];
        return this.#assume(make("||", cases), true, known);
      }
      case "==":
      case "!=": {
        const isEqual = (term.op === "==") === truth;
        if (b === 0 && (isTruthValue(a) || operandsOf(a, "choose")))
          return this.#assume(a, !isEqual, known);
        const [left, right] = [pathOf(a), pathOf(b)];
        if (!isEqual || left === undefined || right === undefined) break;
        if (!known.equate(left, right)) return undefined;
        // `#shareCandidates` does this faster.
        if (isOperation(a) && isOperation(b)) return known;
      }
    }
    return this.#narrow(truth ? term : not(term), known) ? known : undefined;
  }

  /** Tries each candidate of each property in a test. */
  #narrow(test: Term, known: Knowledge): boolean {
    const paths = new Set(operationsOf(test).flatMap((part) => propertyPath(part) ?? []));
    const evaluate = compile(test);
    return [...paths].every((path) => {
      const others = combinations(
        [...paths].filter((other) => other !== path),
        known,
      );
      return this.#keep(known, path, ({ value }) =>
        others.some((values) => evaluate(values.set(path, value)) !== 0),
      );
    });
  }

  #keep(known: Knowledge, path: string, passes: (candidate: Candidate) => boolean): boolean {
    const kept = (known.candidates.get(path) ?? this.universe[propertyOf(path)]).filter(passes);
    known.candidates.set(path, kept);
    return kept.length > 0;
  }

  /** Narrows each property to the values that the constants and properties equal to it allow. */
  #shareCandidates(known: Knowledge): boolean {
    return Object.entries(COMPONENTS).every(([property, components]) => {
      const paths = new Set(
        known.paths.flatMap((path) => new RegExp(`^.*\\.${property}(?=\\.|$)`).exec(path) ?? []),
      );
      const valueOf = ({ value }: Candidate, component: string): Term =>
        component ? field(value, component.slice(1)) : value;
      return [...paths].every((path) => {
        const constants = components.map((component) => known.constantOf(path + component));
        const fitsConstants = (candidate: Candidate): boolean =>
          components.every(
            (part, i) => constants[i] === undefined || valueOf(candidate, part) === constants[i],
          );
        if (constants.some((each) => each !== undefined) && !this.#keep(known, path, fitsConstants))
          return false;
        return [...paths].every((other) => {
          const shared = components.filter(
            (part) => known.find(path + part) === known.find(other + part),
          );
          const source = known.candidates.get(other);
          if (other === path || shared.length === 0 || !source) return true;
          const key = (candidate: Candidate): string =>
            shared.map((part) => valueOf(candidate, part) as number).join();
          const allowed = new Set(source.map(key));
          return this.#keep(known, path, (candidate) => allowed.has(key(candidate)));
        });
      });
    });
  }
}

/** Where the rank is known, an axis has two numbers: one from the front and one from the end. */
function equateAxes(known: Knowledge): boolean {
  return known.paths.every((path) => {
    const [, tensor, axis] = /^(.*)\.shape\.(-?\d+)$/.exec(path) ?? [];
    const [only, another] = known.candidates.get(`${tensor}.ndim`) ?? [];
    if (!only?.name || another) return true;
    const [rank, index] = [Number(only.name), Number(axis)];
    if (index >= rank || index < -rank) return true;
    return known.equate(path, `${tensor}.shape.${index < 0 ? index + rank : index - rank}`);
  });
}

/** The name that `Knowledge` has for a constant, or for a value that is reached from a parameter. */
export function pathOf(term: Term): string | undefined {
  if (!isOperation(term)) return term === null ? undefined : `=${term}`;
  if (term.op === "parameter") return term.name;
  if (term.op === "symbol") return `$${term.name}`;
  if (term.op !== "field" && term.op !== "item") return undefined;
  const [of = null, index = null] = term.operands;
  const base = isOperation(of) ? pathOf(of) : undefined;
  const last = term.op === "field" ? term.name : indexOf(index, base);
  return base !== undefined && last !== undefined ? `${base}.${last}` : undefined;
}

/** Understands `2`, and for a shape also `-1` and `ndim - 1`. */
function indexOf(index: Term, sequence = ""): number | undefined {
  if (typeof index === "number") return index;
  if (!sequence.endsWith(".shape")) return undefined;
  const [length, offset] = operandsOf(index, "-") ?? [];
  const isOwnRank = length !== undefined && pathOf(length) === sequence.replace(/shape$/, "ndim");
  const fromEnd = isOwnRank ? offset : operandsOf(index, "negative")?.[0];
  return typeof fromEnd === "number" && fromEnd > 0 ? -fromEnd : undefined;
}

function propertyPath(operation: Operation): string | undefined {
  const isProperty = operation.op === "field" && PROPERTIES.some((name) => name === operation.name);
  return isProperty ? pathOf(operation) : undefined;
}

function propertyOf(path: string): Property {
  return path.slice(path.lastIndexOf(".") + 1) as Property;
}

/** Prepares a term to be evaluated for many values of its properties. All else in it is unknown. */
function compile(term: Term): (values: Values) => Term {
  if (!isOperation(term)) return () => term;
  const { op, name } = term;
  const path = propertyPath(term);
  if (path !== undefined) return (values) => values.get(path) ?? null;
  if (/^(parameter|symbol|negative|item|result|accepts)$/.test(op)) return () => null;
  const operands = term.operands.map(compile);
  return (values) =>
    make(
      op,
      operands.map((operand) => operand(values)),
      name,
    );
}

function combinations(paths: string[], known: Knowledge): Values[] {
  let joint: Values[] = [new Map()];
  for (const path of paths) {
    const candidates = known.candidates.get(path);
    if (!candidates?.every(({ name }) => name !== undefined)) continue;
    if (joint.length * candidates.length > MAX_COMBINATIONS) continue;
    joint = joint.flatMap((values) =>
      candidates.map(({ value }) => new Map(values).set(path, value)),
    );
  }
  return joint;
}

/** Whether a precondition lets a parameter be on a GPU other than the first. */
export function allowsSecondGpu(precondition: Term, index: number): boolean {
  const device = deviceTerm(DEVICE_TYPES.get("cuda") ?? 0, 1);
  return compile(precondition)(new Map([[`${index}.device`, device]])) !== 0;
}
