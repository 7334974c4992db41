// TVM prints each kernel's signature for its error messages:
//   add(x: Tensor([n, T.int64(32)], float32), s: float32)
import type { Signature } from "../../../model/model.js";
import {
  ANY,
  readDType,
  readParameters,
  readScalar,
  readShape,
  signatureOf,
  tensor,
  tensorParts,
  type Typed,
  unreadable,
  VOID,
} from "./notation.js";
import { type Producer, stringsAfter, TVM_ALIGNMENT } from "./producer.js";

/** TVM checks only the rank of these. */
const PACKED_DTYPES = ["int1", "int4", "uint4"];

/** A function for any other device selects it through this one. */
export function isForCpu(text: string): boolean {
  return !text.includes("__tvm_set_device\0");
}

export function readTvmSignature(text: string, devices?: string[]): Signature {
  const readType = (type: string): Typed => {
    const parts = tensorParts(type);
    if (!parts) {
      if (/^T\.handle(\(.*\))?$/.test(type)) return { type: { kind: "pointer" } };
      return readScalar(type) ?? unreadable("the type", type);
    }
    const { extents, dtype } = parts;
    const layout = PACKED_DTYPES.includes(dtype)
      ? { ranks: [extents.length] }
      : { dtypes: [readDType(dtype)], ...readShape(extents) };
    return tensor({ ...layout, ...(devices && { devices }) }, true);
  };
  const parameters = readParameters(text, readType);
  // No result is recorded. A kernel writes to its tensors, and without any it can only return.
  return signatureOf(parameters, parameters.some(({ contract }) => contract) ? VOID : ANY);
}

export const tvm: Producer = (name, { text }) => {
  if (!text.includes(" when calling:\n  `\0")) return undefined;
  const [rest, ...others] = stringsAfter(`${name}(`, text).filter((each) => each.endsWith(")"));
  if (rest === undefined) return undefined;
  return {
    producer: "TVM",
    alignment: TVM_ALIGNMENT,
    read() {
      if (others.length > 0) unreadable("several signatures of that name");
      return readTvmSignature(`(${rest}`, isForCpu(text) ? ["cpu"] : undefined);
    },
  };
};
