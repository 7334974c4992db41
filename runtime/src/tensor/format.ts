import { builtins } from "../builtins.js";
import { disposing } from "../handle.js";
import type { Tensor } from "./tensor.js";

const SHOWN = 8;

/** The first few values, in row-major order. Reads only those. */
export function previewOf(tensor: Tensor): string {
  const values = disposing(builtins.corner(tensor, SHOWN), (corner) => corner.toTypedArray());
  const texts = [...values.subarray(0, SHOWN)].map((value) =>
    String(typeof value === "number" && value % 1 ? Number(value.toPrecision(6)) : value),
  );
  return `[${texts.join(", ")}${Math.max(tensor.size, values.length) > SHOWN ? ", …" : ""}]`;
}
