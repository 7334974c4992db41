import type { ExecutableModel, WeightModel } from "../../model/model.js";
import { markdownBlock, markdownCode } from "../text/escape.js";
import type { Comment } from "./tsdoc.js";

/** The comment of `createModel`. */
export function executableComment({ device, weights }: ExecutableModel): Comment {
  const summary = `Loads the model, which was compiled for ${markdownCode(device)}.`;
  if (weights.length === 0) return { notes: [summary] };
  const list = markdownBlock("text", weights.map(describeWeight).join("\n"));
  return { notes: [`${summary} It needs these weights:`, list] };
}

function describeWeight({ name, dtype, shape, size }: WeightModel): string {
  const extents = shape
    ? `[${shape.map((extent) => extent ?? "_").join(", ")}]`
    : size !== undefined && `${size} elements of`;
  const facts = [extents, dtype ?? (extents && !shape && "any dtype")].filter(Boolean);
  return facts.length > 0 ? `${name}: ${facts.join(" ")}` : name;
}
