// What it means for tensors to meet their contracts, and how to say that they do not.
import { packDevice } from "../core/device.js";
import { packDType } from "../core/dtype.js";
import type { TensorDescription } from "./description.js";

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

const SHARED_PROPERTIES = {
  dtype: ({ dtype }: TensorDescription) => `of dtype ${dtype}`,
  rank: ({ shape }: TensorDescription) => `of rank ${shape.length}`,
  device: ({ deviceType }: TensorDescription) => `on ${deviceType}`,
  deviceId: ({ device }: TensorDescription) => `on device number ${packDevice(device) & 0xffff}`,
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

export function meetsOwnFacts(contract: TensorContract, tensor: TensorDescription): boolean {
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
  { deviceType }: TensorDescription,
): string | undefined {
  return hostMemory && !HOST_MEMORY.has(deviceType)
    ? "a tensor in host memory, as the function reads it on the CPU"
    : undefined;
}

/** Checks the tensors of one call in turn. The first to use a variable gives it its value. */
export class ContractCheck {
  readonly #variables = new Map<string, { value: unknown; source: string }>();

  /** What the tensor should have been, if it breaks the contract. `name` is what messages call it. */
  unmet(contract: TensorContract, tensor: TensorDescription, name: string): string | undefined {
    if (!meetsOwnFacts(contract, tensor)) return describeContract(contract);
    for (const [property, variable] of Object.entries(contract.same ?? {})) {
      const value = SHARED_PROPERTIES[property as keyof typeof SHARED_PROPERTIES](tensor);
      const bound = this.#bind(`${property} ${variable}`, value, name);
      if (bound.value !== value) return `a tensor ${String(bound.value)}, like ${bound.source}`;
    }
    for (const { axis, size } of contract.extents ?? []) {
      const extent = tensor.shape.at(axis);
      if (extent === undefined) return `a tensor that has an axis ${axis}`;
      const bound =
        typeof size === "string"
          ? this.#bind(`extent ${size}`, extent, `axis ${axis} of ${name}`)
          : { value: size, source: "" };
      if (bound.value === extent) continue;
      const reason = bound.source && `, like ${bound.source}`;
      return `a tensor whose axis ${axis} has extent ${String(bound.value)}${reason}`;
    }
    return unmetHostMemory(contract, tensor);
  }

  #bind(variable: string, value: unknown, source: string): { value: unknown; source: string } {
    const bound = this.#variables.get(variable) ?? { value, source };
    this.#variables.set(variable, bound);
    return bound;
  }
}
