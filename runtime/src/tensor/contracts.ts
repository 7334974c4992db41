import { type Codec, giveUpIf } from "../call/codec.js";
import { reject } from "../core/errors.js";
import { longAt, putLong, tagAt } from "../core/frame.js";
import { disposing, retain } from "../core/handle.js";
import { tensorHandle } from "./base.js";
import { tensor } from "./codec.js";
import { describeTensor, type Tensor, wrapTensor } from "./tensor.js";

/** What a doc tag or the config says that a tensor must be. */
export interface TensorContract {
  readonly dtypes?: readonly string[];
  readonly ranks?: readonly number[];
  readonly devices?: readonly string[];
  readonly contiguous?: boolean;
}

function meets({ dtypes, ranks, devices, contiguous }: TensorContract, value: Tensor): boolean {
  const { dtype, shape, deviceType, isContiguous } = describeTensor(value);
  return (
    (dtypes?.includes(dtype) ?? true) &&
    (ranks?.includes(shape.length) ?? true) &&
    (devices?.includes(deviceType) ?? true) &&
    (!contiguous || isContiguous)
  );
}

function describeContract({ dtypes, ranks, devices, contiguous }: TensorContract): string {
  const words = [contiguous && "contiguous", dtypes?.join(" or "), "tensor"];
  if (ranks) words.push(`of rank ${ranks.join(" or ")}`);
  if (devices) words.push(`on ${devices.join(" or ")}`);
  return `a ${words.filter(Boolean).join(" ")}`;
}

export function tensorOf(contract: TensorContract): Codec {
  const name = describeContract(contract);
  const fits = (value: Tensor): boolean => meets(contract, value);
  return {
    ...tensor,
    name,
    write(value, cell, call) {
      tensor.write(value, cell, call);
      // What was written decides, since a foreign tensor could answer differently if asked again.
      const tag = tagAt(cell);
      const address = longAt(cell);
      const written = wrapTensor(retain(cell));
      putLong(cell, tag, address);
      disposing(
        written,
        () =>
          fits(written) || reject(name, `${written.isContiguous ? "" : "a strided "}${written}`),
      );
    },
    // Asking a tensor for its layout is a call of its own, so that comes before the frame is begun.
    inlineCheck: (value, code) =>
      giveUpIf(`${code.callOf(tensorHandle, value)}.probe.length && !${code.callOf(fits, value)}`),
  };
}
