// Relax leaves out the annotations that it need not check: those of weights, and of most results.
// The bytecode shows which kernels get each weight, and how each result is allocated.
import { isDeepStrictEqual } from "node:util";
import type { TensorContract } from "../../../model/contract.js";
import type { Signature, WeightModel } from "../../../model/model.js";
import { ANY, shapeContract, tensor, tuple, type Typed } from "../kernels/notation.js";
import type { Operand, VmFunction } from "./bytecode.js";

export type WeightFacts = Omit<WeightModel, "name">;

export interface Trace {
  result: Typed;
  /** By parameter. `checked`: the function tests its type, so it is an input of any type. */
  uses: { used: boolean; checked: boolean; facts?: WeightFacts }[];
}

type Sizes = (number | undefined)[];

/** What is known of a register. */
interface Value extends Typed {
  /** For a shape. */
  sizes?: Sizes | undefined;
  /** For a tuple. */
  elements?: Value[];
  /** The parameter that it is, or is a reshaped view of. */
  source?: { index: number; isReshaped: boolean } | undefined;
}

const UNKNOWN: Value = ANY;
const USE_IMMEDIATE = 0;

function tensorValue(dtype: string | undefined, sizes: Sizes | undefined): Value {
  return tensor({ ...(dtype && { dtypes: [dtype] }), ...(sizes && shapeContract(sizes)) }, false);
}

function shapeValue(sizes: Sizes | undefined): Value {
  return { type: { kind: "shape" }, sizes };
}

/** A callee's variables mean nothing to its caller, so only constants are kept. */
export function constantSizes({ ranks, extents = [] }: TensorContract): Sizes | undefined {
  if (ranks?.length !== 1) return undefined;
  return Array.from({ length: ranks[0] ?? 0 }, (_, axis) => {
    const size = extents.find((each) => each.axis === axis)?.size;
    return typeof size === "number" ? size : undefined;
  });
}

function elementsOf({ type, contract }: Typed): Typed[] {
  if (type.kind !== "tuple") return [];
  return type.elements.map((element, index) => {
    const part = contract?.elements?.[index];
    return { type: element, ...(part && Object.keys(part).length > 0 && { contract: part }) };
  });
}

function withoutVariables(typed: Typed): Typed {
  const { type, contract = {} } = typed;
  if (type.kind === "tuple") return tuple(elementsOf(typed).map(withoutVariables));
  return type.kind === "tensor"
    ? tensorValue(contract.dtypes?.[0], constantSizes(contract))
    : typed;
}

export function factsOf(contract: TensorContract, isReshaped: boolean): WeightFacts {
  const [dtype, sizes] = [contract.dtypes?.[0], constantSizes(contract)];
  const size = sizes?.reduce((product: number, each) => product * (each ?? NaN), 1);
  return {
    ...(dtype && { dtype }),
    ...(sizes && !isReshaped && { shape: sizes.map((each) => each ?? null) }),
    ...(isReshaped && Number.isSafeInteger(size) && { size: size as number }),
  };
}

/** What is known of a register that each branch of an `if` writes. */
function either(a: Value, b: Value): Value {
  if (a === b) return a;
  const [first, second] = [a, b].map(({ type, contract }) => ({
    type,
    ...(contract && { contract }),
  }));
  return first && isDeepStrictEqual(first, second) ? first : ANY;
}

/** `signatureOf` gives what is known of a kernel, or of another function of the executable. */
export function trace(
  { instructions }: VmFunction,
  parameters: Typed[],
  signatureOf: (callee: string) => Signature | undefined,
): Trace {
  const uses = parameters.map((): Trace["uses"][number] => ({ used: false, checked: false }));
  const registers = new Map<number, Value>(
    parameters.map((each, index) => [index, { ...each, source: { index, isReshaped: false } }]),
  );
  const valueOf = (operand: Operand | undefined): Value => {
    if (operand?.kind === "register") return registers.get(operand.value) ?? ANY;
    if (operand?.kind === "tensor") return tensorValue(operand.dtype, operand.shape);
    return operand?.kind === "shape" ? shapeValue(operand.shape) : ANY;
  };
  const immediate = (operand: Operand | undefined): number | undefined =>
    operand?.kind === "immediate" ? operand.value : undefined;

  const evaluate = (callee: string, operands: Operand[]): Value => {
    const values = operands.map(valueOf);
    const [first = UNKNOWN, second = UNKNOWN, third = UNKNOWN] = values;
    switch (callee) {
      case "vm.builtin.alloc_tensor": {
        const dtype = operands[3];
        return tensorValue(dtype?.kind === "dtype" ? dtype.dtype : undefined, third.sizes);
      }
      case "vm.builtin.make_shape":
        // The heap, the rank, and then a code and a value for each axis.
        return shapeValue(
          Array.from({ length: (operands.length - 2) / 2 }, (_, axis) => {
            const [code, value] = operands.slice(2 + 2 * axis).map(immediate);
            return code === USE_IMMEDIATE ? value : undefined;
          }),
        );
      case "vm.builtin.reshape":
        return {
          ...tensorValue(first.contract?.dtypes?.[0], second.sizes),
          source: first.source && { ...first.source, isReshaped: true },
        };
      case "vm.builtin.make_tuple":
        return { ...tuple(values), elements: values };
      case "vm.builtin.tuple_getitem":
        return (first.elements ?? elementsOf(first))[immediate(operands[1]) ?? -1] ?? ANY;
      case "vm.builtin.copy":
        return first;
      default: {
        const { result: type = ANY.type, resultContract: contract } = signatureOf(callee) ?? {};
        return withoutVariables({ type, ...(contract && { contract }) });
      }
    }
  };

  const noteUse = ({ source }: Value, callee = "", position = 0): void => {
    const use = source && uses[source.index];
    if (!use) return;
    use.used = true;
    use.checked ||= callee.startsWith("vm.builtin.check_") && !source.isReshaped;
    const parameter = signatureOf(callee)?.parameters[position];
    if (parameter?.type.kind !== "tensor") return;
    use.facts = { ...factsOf(parameter.contract ?? {}, source.isReshaped), ...use.facts };
  };

  let result: Value | undefined;
  for (const instruction of instructions) {
    if (instruction.op === "call") {
      const { callee, operands, target } = instruction;
      operands.forEach((operand, position) => noteUse(valueOf(operand), callee, position));
      // The special registers, far above the others, cannot be written. None frees a register.
      if (!Number.isSafeInteger(target) || callee === "vm.builtin.null_value") continue;
      const value = evaluate(callee, operands);
      registers.set(target, either(registers.get(target) ?? value, value));
    } else if (instruction.op === "return") {
      const returned = registers.get(instruction.register) ?? ANY;
      noteUse(returned);
      result = either(result ?? returned, returned);
    }
  }
  return { result: result ?? ANY, uses };
}
