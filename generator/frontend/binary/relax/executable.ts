// Types a Relax executable's functions, and tells its weights from its inputs.
import { sortedBy } from "../../../model/collections.js";
import type { Diagnostic } from "../../../model/diagnostic.js";
import type {
  ExecutableFunction,
  ExecutableModel,
  Signature,
  WeightModel,
} from "../../../model/model.js";
import { unreadableWarning } from "../kernels/kernels.js";
import { ANY, signatureOf, tryReading, type Typed, Unreadable, VOID } from "../kernels/notation.js";
import { findAnnotation, readAnnotation } from "./annotations.js";
import type { Bytecode, VmFunction } from "./bytecode.js";
import { constantSizes, factsOf, trace, type Trace } from "./trace.js";

interface Analysis {
  /** With the weights. */
  signature: Signature;
  uses: Trace["uses"];
  problem: Unreadable | undefined;
  hidesWeights: boolean;
}

export interface Executable {
  executable: ExecutableModel;
  diagnostics: Diagnostic[];
}

/**
 * A weight with a symbolic shape, such as an embedding of any vocabulary, is checked like an input.
 * Only its name tells: `nn.Module` takes the names of inputs from Python, where they have no dots.
 */
const MODULE_PARAMETER = /\.\w*(weight|bias)$/;

export function readExecutable(
  bytecode: Bytecode,
  kernels: Map<string, Signature>,
  device: string,
): Executable {
  const analyses = analyseAll(bytecode, kernels);
  const weights = findWeights([...analyses.values()]);
  const diagnostics: Diagnostic[] = [];
  const functions = [...analyses].map(([name, analysis]): ExecutableFunction => {
    const { signature, uses, problem, hidesWeights } = analysis;
    if (problem) diagnostics.push(unreadableWarning(`Model.${name}`, "Relax", problem));
    if (hidesWeights) diagnostics.push(hiddenWeightsWarning(`Model.${name}`));
    const names = signature.parameters.map((each) => each.name ?? "");
    const count = countInputs(names, uses, weights);
    return {
      name,
      signature: problem
        ? "packed"
        : { ...signature, parameters: signature.parameters.slice(0, count) },
      weights: names.slice(count).map((each) => (weights.has(each) ? each : null)),
    };
  });
  return {
    executable: {
      device,
      weights: sortedBy([...weights.values()], ({ name }) => name),
      functions: sortedBy(functions, ({ name }) => name),
    },
    diagnostics,
  };
}

function analyseAll(
  { functions, strings }: Bytecode,
  kernels: Map<string, Signature>,
): Map<string, Analysis> {
  const waiting = new Map(functions.map((each) => [each.name, each]));
  const done = new Map<string, Analysis>();
  const signatureOfCallee = (name: string): Signature | undefined => {
    const callee = waiting.get(name);
    // Deleted first, so that a recursive call finds no signature.
    if (callee && waiting.delete(name)) done.set(name, analyse(callee, strings, signatureOfCallee));
    return done.get(name)?.signature ?? kernels.get(name);
  };
  for (const { name } of functions) signatureOfCallee(name);
  return done;
}

function analyse(
  vmFunction: VmFunction,
  strings: string[],
  signatureOfCallee: (name: string) => Signature | undefined,
): Analysis {
  let problem: Unreadable | undefined;
  const annotated = (place: number | "return"): Typed | undefined => {
    const typed = tryReading(() => {
      const text = findAnnotation(strings, vmFunction.name, place);
      return text === undefined ? undefined : readAnnotation(text);
    });
    if (!(typed instanceof Unreadable)) return typed;
    problem ??= typed;
    return ANY;
  };
  const annotations = vmFunction.parameters.map((_, index) => annotated(index));
  const parameters = vmFunction.parameters.map((name, index) => ({
    name,
    ...(annotations[index] ?? ANY),
  }));
  const { result, uses } = trace(vmFunction, parameters, signatureOfCallee);
  const lastInput = annotations.findLastIndex((each) => each && !hasSymbolicShape(each));
  uses.forEach((use, index) => {
    const annotation = annotations[index];
    if (index > lastInput && MODULE_PARAMETER.test(vmFunction.parameters[index] ?? "")) {
      use.checked = false;
      use.facts = { ...factsOf(annotation?.contract ?? {}, false), ...use.facts };
    } else {
      use.checked ||= annotation !== undefined;
    }
  });
  const { type, contract } = annotated("return") ?? result;
  // Relax's void is the empty tuple, for which the VM returns None.
  const isVoid = type.kind === "tuple" && type.elements.length === 0;
  const returned = isVoid ? VOID : { type, ...(contract && { contract }) };
  const hidesWeights = vmFunction.instructions.length === 0 && annotations.includes(undefined);
  return { signature: signatureOf(parameters, returned), uses, problem, hidesWeights };
}

function hasSymbolicShape({ type, contract = {} }: Typed): boolean {
  return type.kind === "tensor" && (constantSizes(contract)?.includes(undefined) ?? true);
}

/**
 * A function's inputs come first and are checked. So a tensor that reaches a kernel unchecked is a
 * weight, and so is every parameter after it.
 */
function findWeights(analyses: Analysis[]): Map<string, WeightModel> {
  const weights = new Map<string, WeightModel>();
  for (const { signature, uses } of analyses) {
    const first = uses.findIndex(({ checked, facts }) => facts && !checked);
    signature.parameters.forEach(({ name = "" }, index) => {
      if (first < 0 || index < first || !uses[index]?.used) return;
      weights.set(name, { name, ...uses[index].facts, ...weights.get(name) });
    });
  }
  return weights;
}

/** Weights that no function uses, which cannot be recognised, may stand before the first. */
function countInputs(names: string[], uses: Trace["uses"], weights: Map<string, unknown>): number {
  const first = names.findIndex((name, index) => weights.has(name) && !uses[index]?.checked);
  if (first < 0) return names.length;
  return uses.slice(0, first).findLastIndex(({ used, checked }) => used || checked) + 1;
}

function hiddenWeightsWarning(name: string): Diagnostic {
  return {
    severity: "warning",
    code: "unreadable-signature",
    subject: name,
    message: `${name} has no bytecode, so its weights are left as untyped parameters`,
    remedy: 'Compile the model with exec_mode="bytecode", which is the default.',
  };
}
