// What it means for tensors to meet their contracts, and how to say that they do not.
import { packDevice } from "../core/device.js";
import { packDType } from "../core/dtype.js";
import type { TensorDescription } from "./description.js";

/** What a contract can say something about. */
export type CheckedTensor = Pick<
  TensorDescription,
  "shape" | "dtype" | "device" | "deviceType" | "isContiguous"
>;

/**
 * What a function requires of a tensor. Variables have one signature as their scope: wherever one
 * name appears for the same property, the values are equal.
 */
export interface TensorContract {
  readonly dtypes?: readonly string[];
  /** As `dtypes`, with any number of lanes. */
  readonly laneDTypes?: readonly string[];
  readonly ranks?: readonly number[];
  /** Device types. */
  readonly devices?: readonly string[];
  readonly contiguous?: boolean;
  /** A negative axis counts from the end. A size is a constant or a variable. */
  readonly extents?: readonly { readonly axis: number; readonly size: number | string }[];
  /** A variable for each property that another tensor shares. */
  readonly same?: { readonly [Property in keyof typeof SHARED_PROPERTIES]?: string };
  /** The function reads the data on the host. Always checked before the call. */
  readonly hostMemory?: boolean;
  /** The function assumes that the data's address is a multiple of this. */
  readonly alignment?: number;
  /** For a tuple: a contract for each element. */
  readonly elements?: readonly TensorContract[];
  /** The callee may not check this contract, so all of it is checked before the call. */
  readonly stated?: boolean;
}

/** How to read each property that tensors can share, and how a message words its value. */
const SHARED_PROPERTIES = {
  dtype: { read: ({ dtype }: CheckedTensor) => dtype, words: "of dtype" },
  rank: { read: ({ shape }: CheckedTensor) => shape.length, words: "of rank" },
  device: { read: ({ deviceType }: CheckedTensor) => deviceType, words: "on" },
  deviceId: {
    read: ({ device }: CheckedTensor) => packDevice(device) & 0xffff,
    words: "on device number",
  },
};

const HOST_MEMORY = new Set(["cpu", "cuda_host", "cuda_managed", "rocm_host"]);

/** The facts about one tensor alone, as in "a contiguous float32 tensor of rank 2 on cuda". */
export function describeContract(contract: TensorContract): string {
  const { dtypes = contract.laneDTypes, ranks, devices, contiguous } = contract;
  const words = [contiguous && "contiguous", dtypes?.join(" or "), "tensor"];
  if (ranks) words.push(`of rank ${ranks.join(" or ")}`);
  if (devices) words.push(`on ${devices.join(" or ")}`);
  const text = words.filter(Boolean).join(" ");
  return `${text.startsWith("int") ? "an" : "a"} ${text}`;
}

/** The code and bits, without the count of lanes. */
const laneOf = (dtype: string): number => packDType(dtype) & 0xffff;

export function meetsOwnFacts(contract: TensorContract, tensor: CheckedTensor): boolean {
  const { dtypes, laneDTypes, ranks, devices, contiguous } = contract;
  return (
    (dtypes?.includes(tensor.dtype) ?? true) &&
    (laneDTypes?.some((dtype) => laneOf(dtype) === laneOf(tensor.dtype)) ?? true) &&
    (ranks?.includes(tensor.shape.length) ?? true) &&
    (devices?.includes(tensor.deviceType) ?? true) &&
    (!contiguous || tensor.isContiguous)
  );
}

export function unmetHostMemory(
  { hostMemory }: TensorContract,
  { deviceType }: CheckedTensor,
): string | undefined {
  return hostMemory && !HOST_MEMORY.has(deviceType)
    ? "a tensor in host memory, as the function reads it on the CPU"
    : undefined;
}

/** A property of a tensor that must equal a constant or a variable. */
interface Equation {
  /** Undefined for an axis that the tensor lacks. */
  readonly read: (tensor: CheckedTensor) => string | number | undefined;
  readonly constant: number | undefined;
  /** The variable's index in the signature. */
  readonly variable: number;
  /** For messages: what comes before the value, and what to call this property. */
  readonly words: string;
  readonly source: string;
}

/** The value of each variable in one call, and where it came from. The first use sets both. */
export type Variables = { value: string | number; source: string }[];

/** One tensor's contract, in a form that is quick to check. */
export class TensorRules {
  readonly #equations: Equation[];

  /** `name` is what messages call the tensor. `variables` numbers those of the whole signature. */
  constructor(
    readonly contract: TensorContract,
    name: string,
    variables: string[],
  ) {
    const indexOf = (key: string): number =>
      variables.includes(key) ? variables.indexOf(key) : variables.push(key) - 1;
    const shared = Object.entries(contract.same ?? {}).map(([property, variable]): Equation => {
      const { read, words } = SHARED_PROPERTIES[property as keyof typeof SHARED_PROPERTIES];
      const index = indexOf(`${property} ${variable}`);
      return { read, constant: undefined, variable: index, words, source: name };
    });
    const extents = (contract.extents ?? []).map(({ axis, size }): Equation => ({
      read: ({ shape }) => shape[axis < 0 ? shape.length + axis : axis],
      constant: typeof size === "number" ? size : undefined,
      variable: indexOf(`extent ${size}`),
      words: `whose axis ${axis} has extent`,
      source: `axis ${axis} of ${name}`,
    }));
    this.#equations = [...shared, ...extents];
  }

  /** What the tensor should have been, if it breaks the contract. */
  unmet(tensor: CheckedTensor, variables: Variables): string | undefined {
    if (!meetsOwnFacts(this.contract, tensor)) return describeContract(this.contract);
    for (const { read, constant, variable, words, source } of this.#equations) {
      const value = read(tensor);
      if (constant !== undefined) {
        if (value !== constant) return `a tensor ${words} ${constant}`;
      } else if (value === undefined) {
        return `a tensor of higher rank, as the function uses ${source}`;
      } else {
        const first = (variables[variable] ??= { value, source });
        if (value !== first.value) return `a tensor ${words} ${first.value}, like ${first.source}`;
      }
    }
    return unmetHostMemory(this.contract, tensor);
  }
}
