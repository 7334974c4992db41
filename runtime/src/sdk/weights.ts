// Finds a model's weights among a checkpoint's tensors, and checks them.
import { describeValue } from "../core/errors.js";
import { isObject } from "../core/guards.js";
import { Tensor } from "../tensor/tensor.js";

/** What the kernels that use a weight require of it. `null` is any extent. */
export interface Weight {
  readonly name: string;
  readonly dtype?: string;
  readonly shape?: readonly (number | null)[];
  /** The number of elements, for a weight that is only used reshaped. */
  readonly size?: number;
}

export type Weights = ReadonlyMap<string, Tensor> | Readonly<Record<string, Tensor>>;

const MOST_PROBLEMS_SHOWN = 10;

/** Relax's front ends turn a name such as `fc1.weight` into `fc1_weight`, or keep it. */
const identifierOf = (name: string): string => name.replaceAll(".", "_");

function entriesOf(weights: unknown): [unknown, unknown][] {
  if (weights instanceof Map) return [...(weights as Map<unknown, unknown>)];
  const isRecord = isObject(weights) && !Array.isArray(weights) && !(weights instanceof Promise);
  if (isRecord) return Object.entries(weights);
  throw new TypeError(
    `createModel: weights must be a Map or an object of tensors, got ${describeValue(weights)}`,
  );
}

function describeMismatch({ dtype, shape, size }: Weight, given: unknown): string | undefined {
  if (!(given instanceof Tensor)) return `must be a Tensor, got ${describeValue(given)}`;
  const actual = given as Tensor;
  const hasShape =
    !shape ||
    (shape.length === actual.ndim &&
      shape.every((extent, axis) => extent === null || extent === actual.shape[axis]));
  if (
    hasShape &&
    (dtype ?? actual.dtype) === actual.dtype &&
    (size ?? actual.size) === actual.size
  ) {
    return undefined;
  }
  const layout = shape
    ? `[${shape.map((extent) => extent ?? "_").join(", ")}]`
    : size !== undefined && `${size} elements of`;
  const expected = [layout, dtype].filter(Boolean).join(" ");
  return `must be ${expected}, got [${actual.shape.join(", ")}] ${actual.dtype}`;
}

/** The tensor for each of `wanted`, by its name. Tensors that nobody wants are ignored. */
export function findWeights(wanted: readonly Weight[], weights: unknown): Map<string, Tensor> {
  const given = new Map(entriesOf(weights));
  const byIdentifier = new Map<string, string[]>();
  for (const name of given.keys()) {
    const identifier = identifierOf(String(name));
    byIdentifier.set(identifier, [...(byIdentifier.get(identifier) ?? []), String(name)]);
  }
  const found = new Map<string, Tensor>();
  const problems = wanted.flatMap((weight) => {
    const { name } = weight;
    const [key, other] = given.has(name) ? [name] : (byIdentifier.get(identifierOf(name)) ?? []);
    if (key === undefined) return `weight ${name} is missing`;
    if (other !== undefined) return `weight ${name} could be ${key} or ${other}`;
    const mismatch = describeMismatch(weight, given.get(key));
    found.set(name, given.get(key) as Tensor);
    return mismatch ? `weight ${key} ${mismatch}` : [];
  });
  const { length: more } = problems.splice(MOST_PROBLEMS_SHOWN);
  if (more) problems.push(`and ${more} more`);
  if (problems.length > 0) throw new TypeError(`createModel: ${problems.join("; ")}`);
  return found;
}
