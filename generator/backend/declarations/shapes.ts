// What a hover says about a function's tensors.
import { groupBy } from "../../model/collections.js";
import { formatContract, type TensorContract } from "../../model/contract.js";
import type { Signature } from "../../model/model.js";
import { markdownBlock, markdownCode } from "../text/escape.js";
import { parameterNames } from "../text/identifiers.js";

/** Paragraphs of Markdown: one line for each tensor, and then what they have in common. */
export function describeTensors({ parameters, resultContract }: Signature): string[] {
  const names = parameterNames(parameters.map(({ name }) => name));
  const tensors = parameters.flatMap(({ type, contract }, index) => {
    const isTensor = (type.kind === "optional" ? type.value : type).kind === "tensor";
    return isTensor || contract ? [{ name: names[index] ?? "", contract: contract ?? {} }] : [];
  });
  const allContiguous = tensors.length > 1 && tensors.every(({ contract }) => contract.contiguous);
  const line = (name: string, contract: TensorContract): string[] => {
    const text = formatContract(allContiguous ? { ...contract, contiguous: undefined } : contract);
    return text ? [`${name}: ${text}`] : [];
  };
  const lines = [
    ...tensors.flatMap(({ name, contract }) => line(name, contract)),
    ...(resultContract ? line("(result)", resultContract) : []),
  ];

  const relations = (["dtype", "rank", "device"] as const).flatMap((property) => {
    const related = tensors.filter(({ contract }) => isOpen(contract, property));
    const groups = [
      ...groupBy(related, ({ contract }) => contract.same?.[property] ?? "").values(),
    ];
    return groups
      .filter((group) => group.length > 1)
      .map((group) => {
        if (group.length > 2 && group.length === tensors.length)
          return `All have the same ${property}.`;
        return `Same ${property}: ${group.map(({ name }) => markdownCode(name)).join(", ")}.`;
      });
  });
  const summary = [...relations, ...(allContiguous ? ["All must be contiguous."] : [])];
  return [
    lines.length > 0 ? markdownBlock("text", lines.join("\n")) : "",
    summary.join(" "),
  ].filter(Boolean);
}

/** Whether a shared property says more than the tensor's own line does. */
function isOpen(contract: TensorContract, property: "dtype" | "rank" | "device"): boolean {
  const { dtypes, ranks, devices, same } = contract;
  const allowed = { dtype: dtypes, rank: ranks, device: devices }[property];
  return same?.[property] !== undefined && allowed?.length !== 1;
}
