import { formatContract } from "../../model/contract.js";
import type { Callable, Documentation, Parameter, Registered } from "../../model/model.js";
import { isOmittable, parametersOf } from "../plan/parameters.js";
import { commentLines, markdownBlock, markdownCode } from "../text/escape.js";
import { parameterNames } from "../text/identifiers.js";
import { fill, LINE_WIDTH } from "../text/layout.js";
import { describeTensors } from "./shapes.js";

export interface Comment {
  doc?: Documentation;
  /** Paragraphs of our own, after the user's. */
  notes?: string[];
  parameters?: Parameter[];
  metadata?: Callable["metadata"];
  cppSignature?: string;
}

export function commentOf(callable: Callable, notes: string[] = []): Comment {
  const { signature } = callable;
  const tensors = signature === "packed" ? [] : describeTensors(signature);
  return { ...callable, notes: [...notes, ...tensors], parameters: parametersOf(callable) };
}

export function registrationNotes({ registeredBy }: Registered): string[] {
  if (!registeredBy) return [];
  return [
    `Works only after a call of ${registeredBy.map(markdownCode).join(" or ")}, which registers it.`,
  ];
}

/** For a key of a call by name, whose hover does not show the function's comment. */
export function keyComment(parameter: Parameter): Comment {
  const shape = parameter.contract && formatContract(parameter.contract);
  return { doc: { text: describeParameter(parameter) }, notes: shape ? [markdownCode(shape)] : [] };
}

/** What there is to say about each parameter, beyond its type. */
export function parameterDocs(parameters: Parameter[]): { name: string; text: string }[] {
  const names = parameterNames(parameters.map(({ name }) => name));
  return parameters
    .map((parameter, index) => ({ name: names[index] ?? "", text: describeParameter(parameter) }))
    .filter(({ text }) => text !== "");
}

function describeParameter(parameter: Parameter): string {
  const { doc = "", default: fallback } = parameter;
  if (!fallback) return doc.trim();
  const text = markdownCode(fallback.text);
  const note = isOmittable(parameter) ? `Default: ${text}.` : `Only C++ can default to ${text}.`;
  return `${doc} ${note}`.trim();
}

/** The lines of a TSDoc comment that fit at `depth`; none if there is nothing to say. */
export function tsdoc(comment: Comment, depth: number): string[] {
  const { doc, notes = [], parameters = [], metadata = {}, cppSignature } = comment;
  const room = LINE_WIDTH - 2 * depth - " * ".length;
  const tag = (name: string, text: string | undefined): string[] =>
    text === undefined
      ? []
      : wrap(`${name} ${commentLines(text).join("\n")}`.trimEnd(), room, "  ");
  const prose = (text: string): string[] => wrap(commentLines(text.trim()).join("\n"), room, "");

  const facts = Object.entries(metadata).map(([key, value]) =>
    markdownCode(`${key} = ${JSON.stringify(value)}`),
  );
  const cpp = cppSignature && fill(cppSignature.split(/(?<=,) /), room, "    ").join("\n");
  const paragraphs = [
    ...[doc?.text ?? "", ...notes].filter((text) => text.trim() !== "").map(prose),
    facts.length > 0 ? prose(`Metadata: ${facts.join(", ")}.`) : [],
    cpp ? commentLines(markdownBlock("cpp", cpp)) : [],
    [
      ...parameterDocs(parameters).flatMap(({ name, text }) => tag(`@param ${name}`, text)),
      ...tag("@returns", doc?.returns),
      ...tag("@deprecated", doc?.deprecated),
    ],
  ].filter((lines) => lines.length > 0);

  const lines = paragraphs.flatMap((paragraph, index) => (index ? ["", ...paragraph] : paragraph));
  const [first] = lines;
  if (first === undefined) return [];
  if (lines.length === 1 && first.length + " */ ".length <= room) return [`/** ${first} */`];
  return ["/**", ...lines.map((line) => ` * ${line}`), " */"];
}

/** Keeps the writer's line breaks, unless a line of the paragraph is too long. Code stays as it is. */
export function wrap(text: string, room: number, hanging: string): string[] {
  const blocks = text.split(/(^```[^]*?^```.*$|\n(?=\n|\s*(?:[-*+]|\d+\.) | {4}))/m);
  const wrapped = blocks.map((block) => {
    const fits = block.split("\n").every((line) => line.length <= room);
    if (fits || block.startsWith("```")) return block;
    const [, before = "", body = "", after = ""] = /^(\n*)([^]*?)(\n*)$/.exec(block) ?? [];
    const indent = /^ *(?:[-*+] |\d+\. )?/.exec(body)?.[0].length ?? 0;
    const pieces = body.replace(/\n */g, " ").split(" ");
    return before + fill(pieces, room, hanging + " ".repeat(indent)).join("\n") + after;
  });
  return wrapped.join("").split("\n");
}
