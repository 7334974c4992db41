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
import { tensorHandle } from "./base.js";
import { tensor } from "./codec.js";
import {
  ContractCheck,
  describeContract,
  meetsOwnFacts,
  type TensorContract,
  unmetHostMemory,
} from "./contract-rules.js";
import { readDescription, type TensorDescription } from "./description.js";
import { describeTensor, type Tensor } from "./tensor.js";

/** Goes by the cell, since a foreign tensor could answer differently if asked again. */
function describeCell(cell: number, value?: unknown): TensorDescription | undefined {
  if (!tensor.matches(cell)) return undefined;
  if (tensorHandle(value).tag === Tag.Tensor) return describeTensor(value as Tensor);
  return readDescription(new Handle(tagAt(cell), word(cell + 2), word(cell + 3), 0));
}

function show({ shape, dtype, device, isContiguous }: TensorDescription): string {
  const text = `Tensor(shape=[${shape.join(", ")}], dtype=${dtype}, device=${device})`;
  return isContiguous ? text : `a strided ${text}`;
}

function anywhere(contract: TensorContract, fact: "stated" | "hostMemory"): boolean {
  return contract[fact] === true || !!contract.elements?.some((each) => anywhere(each, fact));
}

/** A tensor's description, or those of a tuple's elements. Undefined for anything else. */
type Described = TensorDescription | Described[] | undefined;

const describer: Codec = {
  ...tensor,
  read: (cell, registry): Described =>
    tagAt(cell) === Tag.Array || tagAt(cell) === Tag.List
      ? (readElements({ codecAt: () => describer }, cell, registry) as Described[])
      : describeCell(cell),
};

/** `isWhole` says to check all of the contract, and not only what the callee does not check. */
function mismatchOf(
  check: ContractCheck,
  contract: TensorContract,
  given: Described,
  name: string,
  isWhole: boolean,
): Mismatch | undefined {
  isWhole ||= contract.stated === true;
  if (Array.isArray(given)) {
    for (const [index, element] of contract.elements?.entries() ?? []) {
      const mismatch = mismatchOf(check, element, given[index], `${name}[${index}]`, isWhole);
      if (mismatch) return Object.assign(mismatch, { path: `[${index}]${mismatch.path}` });
    }
  } else if (given) {
    const needed = isWhole ? check.unmet(contract, given, name) : unmetHostMemory(contract, given);
    if (needed) return new Mismatch(needed, show(given));
  }
  return undefined;
}

export type Contracts = Readonly<Record<string, TensorContract>>;

export function contractChecks(
  parameters: readonly Parameter[],
  contracts: Contracts,
): ArgumentChecks {
  const all = parameters.flatMap(({ name }, index) =>
    Object.hasOwn(contracts, name)
      ? [{ index, name, contract: contracts[name] as TensorContract }]
      : [],
  );
  const stated = all.filter(({ contract }) => anywhere(contract, "stated"));
  const onHost = all.filter(({ contract }) => anywhere(contract, "hostMemory"));
  const statedOrOnHost = all.filter((each) => stated.includes(each) || onHost.includes(each));

  // A tensor's layout never changes, so the last tensors that passed need no second check.
  const lastPassed = new Array<TensorDescription | undefined>(stated.length);
  let hasPassed = false;
  const meetStated = (...values: unknown[]): boolean => {
    const describe = (value: unknown): TensorDescription | undefined =>
      tensorHandle(value).probe.length ? describeTensor(value as Tensor) : undefined;
    if (hasPassed && values.every((value, at) => describe(value) === lastPassed[at])) return true;
    const check = new ContractCheck();
    return (hasPassed = stated.every(
      ({ contract, name }, at) =>
        !mismatchOf(check, contract, (lastPassed[at] = describe(values[at])), name, false),
    ));
  };

  return {
    findViolation(firstCell, args, call, isWhole): Violation | undefined {
      const wanted = isWhole ? all : call.device === 0 ? stated : statedOrOnHost;
      if (wanted.length === 0) return undefined;
      const check = new ContractCheck();
      for (const { index, name, contract } of wanted) {
        const cell = firstCell + CELL * index;
        const given = contract.elements
          ? (describer.read(cell, call.registry) as Described)
          : describeCell(cell, args[index]);
        const mismatch = mismatchOf(check, contract, given, name, isWhole);
        if (mismatch) return { index, mismatch };
      }
      return undefined;
    },
    // Asking a tensor for its layout is a call of its own, so that comes before the frame is begun.
    inlineBefore: (values, code) =>
      stated.length === 0
        ? ""
        : giveUpIf(`!${code.callOf(meetStated, ...stated.map(({ index }) => `${values[index]}`))}`),
    inlineAfter(values, code) {
      const tensors = onHost.map(({ index }) => `${values[index]}`);
      return tensors.length === 0
        ? ""
        : giveUpIf(`device && ${code.callOf(anyOffHost, ...tensors)}`);
    },
  };
}

function anyOffHost(...values: unknown[]): boolean {
  return values.some((value) => tensorHandle(value).device !== 0);
}

/** A tensor with a stated contract, as SDKs of version 0.1 describe it. */
export function tensorOf(contract: TensorContract): Codec {
  const name = describeContract(contract);
  const fits = (value: Tensor): boolean => meetsOwnFacts(contract, describeTensor(value));
  return {
    ...tensor,
    name,
    write(value, cell, call) {
      tensor.write(value, cell, call);
      const given = describeCell(cell, value);
      if (given && !meetsOwnFacts(contract, given)) reject(name, show(given));
    },
    inlineCheck: (value, code) =>
      giveUpIf(`${code.callOf(tensorHandle, value)}.probe.length && !${code.callOf(fits, value)}`),
  };
}
