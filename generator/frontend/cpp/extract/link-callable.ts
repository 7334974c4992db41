import type { SourceLocation } from "../../../model/diagnostic.js";
import type { Callable, Documentation, Parameter } from "../../../model/model.js";
import type { FfiType } from "../../../model/types.js";
import type { CallableFacts, DocComment, FunctionFacts } from "./unit-facts.js";

export type Definitions = ReadonlyMap<string, FunctionFacts>;

/** Joins a registered callable to its definition, which gives it names and docs. */
export function completeCallable(
  facts: CallableFacts,
  location: SourceLocation | undefined,
  definitions: Definitions,
): Callable {
  const defined = facts.usr === undefined ? undefined : definitions.get(facts.usr);
  const sources = [defined, facts.function].filter((source) => source !== undefined);
  const [best] = sources;
  const comments = sources.flatMap(({ comment }) => comment ?? []);
  const deprecated = comments.find((comment) => comment.deprecated !== undefined)?.deprecated;
  const comment = comments.find(({ text, returns }) => text || returns) ?? comments[0];
  const doc = documentation(facts.docString, comment && { ...comment, deprecated });
  const common = { location, definition: best?.location, doc, metadata: facts.metadata };
  if (facts.signature === "packed") return { signature: "packed", ...common };

  const parameters = facts.signature.parameters.map((parameter, position): Parameter => {
    const index = position + facts.shift;
    const name = sources.map((s) => s.parameterNames[index]).find(Boolean) ?? parameter.name;
    const doc = sources
      .map(({ comment, parameterNames }) =>
        comment?.parameters.find((documented) => documented.name === parameterNames[index]),
      )
      .find(Boolean)?.text;
    const type = name && namesStream(name) ? asStream(parameter.type) : parameter.type;
    return { name, ...parameter, type, doc };
  });
  const signature = { parameters, result: facts.signature.result };
  return { signature, cppSignature: best?.cppSignature, ...common };
}

/** A doc string comes first, and a comment adds what it does not say. */
export function documentation(
  docString: string | undefined,
  comment: Documentation | DocComment | undefined,
): Documentation | undefined {
  const { text = "", returns, deprecated } = comment ?? {};
  const repeated = docString?.includes(text);
  const joined = [docString, repeated ? "" : text].filter(Boolean).join("\n\n");
  return joined || returns || deprecated !== undefined
    ? { text: joined, returns, deprecated }
    : undefined;
}

/** `stream`, `cuda_stream` or `streamPtr`; not `stream_id`, `num_stream` or `upstream`. */
function namesStream(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .split("_")
    .filter(Boolean);
  if (["ptr", "handle", "addr"].includes(words.at(-1) ?? "")) words.pop();
  const counts = ["n", "num", "max", "per", "use", "is", "has", "enable", "multi"];
  return words.at(-1) === "stream" && !words.some((word) => counts.includes(word));
}

function asStream(type: FfiType): FfiType {
  if (type.kind === "optional") return { kind: "optional", value: asStream(type.value) };
  if (type.kind === "pointer") return { kind: "stream", carrier: "pointer" };
  return type.kind === "int" && type.bits === 64 ? { kind: "stream", carrier: "int" } : type;
}
