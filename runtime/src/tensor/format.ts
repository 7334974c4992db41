import { leading } from "./layout.js";
import type { Tensor } from "./tensor.js";

const SHOWN = 8;

/** The first few values, in row-major order. Reads only those. */
export function previewOf(tensor: Tensor): string {
  const corner = tensor.view(leading(tensor, SHOWN));
  try {
    const values = [...corner.toTypedArray().subarray(0, SHOWN)];
    const texts = values.map((value) =>
      String(
        typeof value === "number" && !Number.isInteger(value)
          ? Number(value.toPrecision(6))
          : value,
      ),
    );
    return `[${[...texts, ...(tensor.size > SHOWN ? ["…"] : [])].join(", ")}]`;
  } finally {
    corner.dispose();
  }
}
