import { ContractError, type StatedContract } from "../../../model/stated-contracts.js";

export const TAG_FORM =
  "@tensor NAME [dtype=A|B] [rank=N|M] [shape=[n, 8]] [device=TYPE] [contiguous] " +
  "[same-dtype=OTHER] [same-device=OTHER] [same-rank=OTHER]";

const TAG_LINE = /^[ \t/*!<]*[@\\]tensor(?!\S)(.*)(?:\r\n?|\n)?/gm;

const FACTS = new Map<string, (value: string) => StatedContract>([
  ["dtype", (list) => ({ dtypes: list.split("|") })],
  ["rank", (list) => ({ ranks: list.split("|").map(parseRank) })],
  ["device", (list) => ({ devices: list.split("|") })],
  ["shape", (list) => ({ shape: parseShape(list) })],
  ["same-dtype", (name) => ({ sameDTypeAs: name })],
  ["same-device", (name) => ({ sameDeviceAs: name })],
  ["same-rank", (name) => ({ sameRankAs: name })],
]);

/** What follows each `@tensor` or `\tensor` that starts a line of a comment or doc string. */
export function findTensorTags(comment: string): string[] {
  return [...comment.matchAll(TAG_LINE)].map(([, tag = ""]) => tag.replace(/\*+\/\s*$/, "").trim());
}

export function withoutTensorTags(text: string): string {
  return text.replace(TAG_LINE, "").trimEnd();
}

/** Replaces the parameter names in a tag's text. */
export function renameInTag(text: string, rename: (name: string) => string): string {
  return text.replace(/^\S+|(?<=\ssame-\w+ ?= ?)\w+/g, rename);
}

/** Reads a tag's text, such as `x dtype=float16|bfloat16 shape=[n, 128] contiguous`. */
export function parseTensorTag(text: string): { parameter: string; contract: StatedContract } {
  const spaced = text.trim().split(/\s+/).join(" ");
  const [parameter = "", ...words] = spaced.replace(/ ?([=|,[]) ?| (?=\])/g, "$1").split(" ");
  if (!parameter || parameter.includes("=")) throw new ContractError("it names no parameter");
  const contract: StatedContract = {};
  for (const word of words) {
    const [, key = word, value = ""] = /^([^=]+)=(.*)$/.exec(word) ?? [];
    const fact =
      key === word ? word === "contiguous" && { contiguous: true } : FACTS.get(key)?.(value);
    if (!fact) throw new ContractError(`${JSON.stringify(word)} is not a fact`);
    if (Object.keys(fact).some((name) => name in contract)) {
      throw new ContractError(`${key} is given twice`);
    }
    Object.assign(contract, fact);
  }
  return { parameter, contract };
}

function parseRank(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new ContractError(`${JSON.stringify(text)} is not a rank`);
}

function parseShape(text: string): (number | string)[] {
  const list = /^\[(.*)\]$/.exec(text)?.[1];
  if (list === undefined) throw new ContractError("a shape is written in brackets, as in [n, 8]");
  return list ? list.split(",").map((size) => (/^\d+$/.test(size) ? Number(size) : size)) : [];
}
