// TileLang records no signature, only a message for each check:
//   scale: num_args should be 4
//   kernel scale input X ndim mismatch, expected 2
import type { Parameter, Signature } from "../../../model/model.js";
import type { FfiType } from "../../../model/types.js";
import { readDType, signatureOf, tensor, type Typed, unreadable, VOID } from "./notation.js";
import { MAX_PARAMETERS } from "./probe.js";
import { type Producer, stringsAfter, TVM_ALIGNMENT } from "./producer.js";

/**
 * The messages give no widths, and the kernel truncates. So an integer must fit TileLang's usual
 * int32 unless the config says otherwise: too narrow a type is an error, too wide a wrong result.
 */
const SCALARS = new Map<string, FfiType>([
  ["boolean", { kind: "bool" }],
  ["integer", { kind: "int", bits: 32, signed: true }],
  ["float", { kind: "float", bits: 64 }],
]);

/** TileLang accepts relatives of these too. */
const LOOSE_DTYPE = /^(float8|bool|custom|tfloat)/;

/** `rejections` has one message for each parameter, in order. */
export function readTileLangSignature(name: string, text: string, rejections: string[]): Signature {
  const messages = stringsAfter(`kernel ${name} input `, text);
  const readTensor = (input: string, view: boolean): Typed | undefined => {
    const expected = (property: string): string | undefined => {
      const prefix = `${input} ${property} mismatch, expected `;
      return messages.find((each) => each.startsWith(prefix))?.slice(prefix.length);
    };
    const [rank, dtype, device] = ["ndim", "dtype", "device_type"].map(expected);
    if (rank === undefined) return undefined;
    const contract = {
      ...(dtype && !LOOSE_DTYPE.test(dtype) && { dtypes: [readDType(dtype)] }),
      ranks: [/^\d{1,3}$/.test(rank) ? Number(rank) : unreadable("the rank", rank)],
      ...(device && { devices: [device] }),
    };
    return tensor(contract, view);
  };

  const isAnchor = (message: string): boolean =>
    message.startsWith(`${name}: allocator anchor must be`);
  const parameters = rejections.map((message): Parameter => {
    if (isAnchor(message)) {
      const doc = "Any tensor on the device on which the results are to be allocated.";
      return { name: "anchor", type: { kind: "tensor", view: false }, doc };
    }
    const [, kernel, input = "", expected = ""] =
      /^kernel (\S+) (?:input|scalar) (\S+) expected ([a-z ]+)/.exec(message) ?? [];
    const scalar = SCALARS.get(expected);
    if (kernel !== name || (!scalar && expected !== "pointer or tensor handle")) {
      unreadable("the error message", message);
    }
    if (scalar) return { name: input, type: scalar };
    const found = readTensor(input, true);
    if (!found) return { name: input, type: { kind: "pointer" } };
    // A tensor that the kernel does not use may be None.
    const isUsed = text.includes(`${name}.${input} is expected to have non-NULL pointer\0`);
    return {
      name: input,
      ...found,
      ...(!isUsed && { type: { kind: "optional", value: found.type } }),
    };
  });
  if (!rejections.some(isAnchor)) return signatureOf(parameters, VOID);

  // With out_idx, the kernel allocates and returns the tensors that are no parameters.
  const outputs = messages
    .flatMap((each) => /^(\S+) ndim mismatch/.exec(each)?.[1] ?? [])
    .filter((input) => !parameters.some((each) => each.name === input));
  const [output = unreadable("a kernel that returns no tensor")] = outputs;
  const only = outputs.length === 1 ? readTensor(output, false) : undefined;
  const elements = outputs.map((): FfiType => ({ kind: "tensor", view: false }));
  return signatureOf(parameters, only ?? { type: { kind: "tuple", elements } });
}

export const tileLang: Producer = (name, { text }) => {
  const [digits] = stringsAfter(`${name}: num_args should be `, text);
  const count = Number(digits);
  if (!Number.isInteger(count) || count < 0 || count > MAX_PARAMETERS) return undefined;
  return {
    producer: "TileLang",
    alignment: TVM_ALIGNMENT,
    probe: { kind: "order", name, count },
    read: (rejections) => readTileLangSignature(name, text, rejections),
  };
};
