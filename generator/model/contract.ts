/**
 * What a function requires of a tensor on every path. A missing fact is not required.
 *
 * Relations between tensors are written with variables, whose scope is one signature: wherever one
 * name appears for the same property, the values are equal. An optional tensor's contract holds
 * only when the tensor is given.
 */
export interface TensorContract {
  /** DLPack dtype names, such as `float32`; any one of them passes. */
  dtypes?: string[];
  /** In place of `dtypes` when the lane count is unchecked: `float32` lets `float32x4` pass too. */
  laneDTypes?: string[];
  ranks?: number[];
  /** Device type names, such as `cpu` or `cuda`. */
  devices?: string[];
  contiguous?: true;
  /** Sorted by axis. When `ranks` has one entry, no axis is negative. */
  extents?: Extent[];
  same?: SharedProperties;
  /** The function reads the data on the host without checking where it is, so the runtime checks. */
  hostMemory?: true;
  /** For a tuple: one contract for each element, `{}` where there is none. Nothing else is set. */
  elements?: TensorContract[];
  /**
   * A doc tag or the config states a fact. The callee may not check it, so the runtime checks the
   * whole contract. Every tensor that shares a variable with this one is then marked too.
   */
  stated?: true;
}

export interface Extent {
  /** A negative axis counts from the end. */
  axis: number;
  /** A constant, or a variable. A variable that appears once only names the extent. */
  size: number | string;
}

/** A variable for each property that is equal to another tensor's. */
export interface SharedProperties {
  dtype?: string;
  rank?: string;
  /** The device type. */
  device?: string;
  /** The device's index. */
  deviceId?: string;
}

/** A contract on one line, such as `[b, h, 128] float16|bfloat16 cuda contiguous`. */
export function formatContract(contract: TensorContract): string {
  const { dtypes, ranks, devices, contiguous, hostMemory, elements } = contract;
  if (elements) return `(${elements.map((element) => formatContract(element) || "_").join(", ")})`;
  const shape = formatShape(contract);
  const facts = [
    shape,
    ranks && (!shape || ranks.length > 1) && `rank ${ranks.join("|")}`,
    (dtypes ?? contract.laneDTypes)?.join("|"),
    devices?.join("|") ?? (hostMemory && "host memory"),
    contiguous && "contiguous",
  ];
  return facts.filter(Boolean).join(" ");
}

/** `_` is any extent, and `...` any number of axes. */
export function formatShape({ ranks, extents = [] }: TensorContract): string | undefined {
  const sizes = (first: number, length: number): (number | string)[] =>
    Array.from({ length }, (_, i) => extents.find(({ axis }) => axis === first + i)?.size ?? "_");
  if (ranks?.length === 1) return `[${sizes(0, ranks[0] ?? 0).join(", ")}]`;
  if (extents.length === 0) return undefined;
  const axes = extents.map(({ axis }) => axis);
  const last = Math.min(0, ...axes);
  return `[${[...sizes(0, Math.max(-1, ...axes) + 1), "...", ...sizes(last, -last)].join(", ")}]`;
}
