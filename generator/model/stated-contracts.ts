import type { TensorContract } from "./model.js";
import { DEVICE_TYPES, parseDType, SCALAR_DTYPES } from "./dlpack-names.js";

/** What a doc tag or the config says about one parameter. */
export type StatedContract = Pick<TensorContract, "dtypes" | "ranks" | "devices" | "contiguous">;

/** A stated contract that cannot be right. Its message says why, for the caller to place. */
export class ContractError extends Error {
  override readonly name = "ContractError";
}

export const TAG_FORM = "@tensor NAME [dtype=A|B] [rank=N|M] [device=TYPE] [contiguous]";

const LARGEST_RANK = 64;
const LISTS = { dtype: "dtypes", rank: "ranks", device: "devices" } as const;

const TAG_LINE = /^[ \t/*!<]*[@\\]tensor(?!\S)(.*)(?:\r\n?|\n)?/gm;

/** What follows each `@tensor` or `\tensor` that starts a line of a comment or doc string. */
export function findTensorTags(comment: string): string[] {
  return [...comment.matchAll(TAG_LINE)].map(([, tag = ""]) => tag.replace(/\*+\/\s*$/, "").trim());
}

export function withoutTensorTags(text: string): string {
  return text.replace(TAG_LINE, "").trimEnd();
}

/** Reads a tag's text, such as `x dtype=float16|bfloat16 rank=2 contiguous`. */
export function parseTensorTag(text: string): { parameter: string; contract: StatedContract } {
  const spaced = text.trim().split(/\s+/).join(" ");
  const [parameter = "", ...words] = spaced.replace(/ ?([=|]) ?/g, "$1").split(" ");
  if (!parameter || parameter.includes("=")) throw new ContractError("it names no parameter");
  const contract: StatedContract = {};
  for (const word of words) {
    const [, key, list = ""] = /^(dtype|rank|device)=(.*)$/.exec(word) ?? [];
    const property = key ? LISTS[key as keyof typeof LISTS] : word === "contiguous" && word;
    if (!property) throw new ContractError(`${JSON.stringify(word)} is not a fact`);
    if (contract[property]) throw new ContractError(`${key ?? word} is given twice`);
    if (property === "contiguous") contract.contiguous = true;
    else if (property === "ranks") contract.ranks = list.split("|").map(parseRank);
    else contract[property] = list.split("|");
  }
  return { parameter, contract };
}

function parseRank(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new ContractError(`${JSON.stringify(text)} is not a rank`);
}

/**
 * Validates a stated contract and adds it to what is already known: both must hold.
 * Throws a `ContractError` for an unknown name, or if no tensor could pass both.
 */
export function stateContract(stated: StatedContract, known: TensorContract = {}): TensorContract {
  if (!(stated.dtypes ?? stated.ranks ?? stated.devices ?? stated.contiguous)) {
    throw new ContractError("it states no fact");
  }
  const dtypes = narrow("dtype", stated.dtypes, known.dtypes, parseDType, SCALAR_DTYPES.keys());
  const ranks = narrow("rank", stated.ranks, known.ranks, isRank, [`0 to ${LARGEST_RANK}`]);
  const isDevice = (name: string): boolean => DEVICE_TYPES.has(name);
  const devices = narrow(
    "device type",
    stated.devices,
    known.devices,
    isDevice,
    DEVICE_TYPES.keys(),
  );
  return {
    ...(dtypes && { dtypes }),
    ...(ranks && { ranks }),
    ...(devices && { devices }),
    ...((stated.contiguous ?? known.contiguous) && { contiguous: true }),
    stated: true,
  };
}

function isRank(rank: number): boolean {
  return Number.isInteger(rank) && rank >= 0 && rank <= LARGEST_RANK;
}

function narrow<T>(
  kind: string,
  stated: T[] | undefined,
  known: T[] | undefined,
  isValid: (value: T) => unknown,
  choices: Iterable<string>,
): T[] | undefined {
  if (!stated) return known;
  if (stated.length === 0) throw new ContractError(`it lists no ${kind}`);
  const invalid = stated.find((value) => !isValid(value));
  if (invalid !== undefined) {
    const all = [...choices].join(", ");
    throw new ContractError(`${JSON.stringify(invalid)} is not a ${kind} (there are ${all})`);
  }
  const both = [...new Set(stated)].filter((value) => known?.includes(value) ?? true);
  if (both.length > 0) return both;
  throw new ContractError(
    `it asks for ${kind} ${stated.join(" or ")}, but the function demands ${known?.join(" or ")}`,
  );
}
