// Checks a call's tensors against their contracts: before the call, or to explain its failure.
import {
  type ArgumentChecks,
  type Codec,
  giveUpIf,
  type Parameter,
  type Violation,
} from "../call/codec.js";
import { readElements } from "../call/codecs/chunks.js";
import { Mismatch, reject } from "../core/errors.js";
import { CELL, Tag, tagAt, word } from "../core/frame.js";
import { Handle } from "../core/handle.js";
import { lengthOf } from "../core/typed-arrays.js";
import { tensorHandle } from "./base.js";
import { dtypeOfArray, isTypedArray } from "./buffers.js";
import { tensor } from "./codec.js";
import {
  describeContract,
  meetsOwnFacts,
  type TensorContract,
  type CheckedTensor,
  TensorRules,
  unmetHostMemory,
  type Variables,
} from "./contract-rules.js";
import { readDescription } from "./description.js";
import { describeTensor, type Tensor } from "./tensor.js";

/** Describes a Tensor or a typed array. */
function describeValue(value: unknown): CheckedTensor | undefined {
  if (tensorHandle(value).probe.length > 0) return describeTensor(value as Tensor);
  if (!isTypedArray(value)) return undefined;
  const shape = [lengthOf(value)];
  return {
    shape,
    dtype: dtypeOfArray(value),
    device: "cpu",
    deviceType: "cpu",
    isContiguous: true,
  };
}

/** A foreign tensor could answer differently if asked again, so then the cell decides. */
function describeCell(cell: number, value?: unknown): CheckedTensor | undefined {
  if (!tensor.matches(cell)) return undefined;
  return (
    describeValue(value) ??
    readDescription(new Handle(tagAt(cell), word(cell + 2), word(cell + 3), 0))
  );
}

function show({ shape, dtype, device, isContiguous }: CheckedTensor): string {
  const text = `Tensor(shape=[${shape.join(", ")}], dtype=${dtype}, device=${device})`;
  return isContiguous ? text : `a strided ${text}`;
}

function anywhere(contract: TensorContract, fact: "stated" | "hostMemory"): boolean {
  return contract[fact] === true || !!contract.elements?.some((each) => anywhere(each, fact));
}

/** A tensor's description, or those of a tuple's elements. Undefined for anything else. */
type Described = CheckedTensor | Described[] | undefined;

const describer: Codec = {
  ...tensor,
  read: (cell, registry): Described =>
    tagAt(cell) === Tag.Array || tagAt(cell) === Tag.List
      ? (readElements({ codecAt: () => describer }, cell, registry) as Described[])
      : describeCell(cell),
};

/** The rules of a tensor, or those of a tuple's elements. */
type Rules = TensorRules | Rules[];

function rulesOf(contract: TensorContract, name: string, variables: string[]): Rules {
  return (
    contract.elements?.map((element, index) => rulesOf(element, `${name}[${index}]`, variables)) ??
    new TensorRules(contract, name, variables)
  );
}

/** `isWhole` says to check all of the contract, and not only what the callee does not check. */
function mismatchOf(
  rules: Rules,
  given: Described,
  variables: Variables,
  isWhole: boolean,
): Mismatch | undefined {
  if (Array.isArray(rules)) {
    for (const [index, element] of Array.isArray(given) ? rules.entries() : []) {
      const mismatch = mismatchOf(element, (given as Described[])[index], variables, isWhole);
      if (mismatch) return Object.assign(mismatch, { path: `[${index}]${mismatch.path}` });
    }
  } else if (given && !Array.isArray(given)) {
    const { contract } = rules;
    const needed =
      isWhole || contract.stated ? rules.unmet(given, variables) : unmetHostMemory(contract, given);
    if (needed) return new Mismatch(needed, show(given));
  }
  return undefined;
}

export type Contracts = Readonly<Record<string, TensorContract>>;

export function contractChecks(
  parameters: readonly Parameter[],
  contracts: Contracts,
): ArgumentChecks {
  const variableNames: string[] = [];
  const all = parameters.flatMap(({ name }, index) => {
    const contract = Object.hasOwn(contracts, name) ? contracts[name] : undefined;
    return contract ? [{ index, contract, rules: rulesOf(contract, name, variableNames) }] : [];
  });
  const stated = all.filter(({ contract }) => anywhere(contract, "stated"));
  const onHost = all.filter(({ contract }) => anywhere(contract, "hostMemory"));
  const statedOrOnHost = all.filter((each) => stated.includes(each) || onHost.includes(each));

  const meetStated = (...values: unknown[]): boolean => {
    const variables: Variables = [];
    return stated.every(
      ({ rules }, at) => !mismatchOf(rules, describeValue(values[at]), variables, true),
    );
  };
  const hasTuple = (some: typeof all): boolean => some.some(({ contract }) => contract.elements);

  return {
    findViolation(firstCell, args, call, isWhole): Violation | undefined {
      const wanted = isWhole ? all : call.device === 0 ? stated : statedOrOnHost;
      if (wanted.length === 0) return undefined;
      const variables: Variables = [];
      for (const { index, contract, rules } of wanted) {
        const cell = firstCell + CELL * index;
        const given = contract.elements
          ? (describer.read(cell, call.registry) as Described)
          : describeCell(cell, args[index]);
        const mismatch = mismatchOf(rules, given, variables, isWhole);
        if (mismatch) return { index, mismatch };
      }
      return undefined;
    },
    // Asking a tensor for its layout is a call of its own, so that comes before the frame is begun.
    inlineBefore(values, code) {
      if (stated.length === 0) return "";
      if (hasTuple(stated)) return giveUpIf("true");
      const tensors = stated.map(({ index }) => `${values[index]}`);
      return giveUpIf(`!${code.callOf(meetStated, ...tensors)}`);
    },
    inlineAfter(values, code) {
      if (onHost.length === 0) return "";
      if (hasTuple(onHost)) return giveUpIf("device");
      const tensors = onHost.map(({ index }) => `${values[index]}`);
      return giveUpIf(`device && ${code.callOf(anyOffHost, ...tensors)}`);
    },
  };
}

function anyOffHost(...values: unknown[]): boolean {
  return values.some((value) => tensorHandle(value).device !== 0);
}

/** A tensor with a stated contract, as SDKs of version 0.1 describe it. */
export function tensorOf(contract: TensorContract): Codec {
  const name = describeContract(contract);
  const fits = (value: unknown): boolean => {
    const given = describeValue(value);
    return !given || meetsOwnFacts(contract, given);
  };
  return {
    ...tensor,
    name,
    write(value, cell, call) {
      tensor.write(value, cell, call);
      const given = describeCell(cell, value);
      if (given && !meetsOwnFacts(contract, given)) reject(name, show(given));
    },
    inlineCheck: (value, code) => giveUpIf(`!${code.callOf(fits, value)}`),
  };
}
