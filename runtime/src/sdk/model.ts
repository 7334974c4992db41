// A Relax executable as an object with methods, on a virtual machine of its own.
import { ownedFunction } from "../call/binding.js";
import type { ClassRegistry, Signature } from "../call/codec.js";
import { array } from "../call/codecs/containers.js";
import { orNull } from "../call/codecs/unions.js";
import { defineMember } from "../core/define-member.js";
import { DeviceCode, type DeviceLike, packDevice, unpackDevice } from "../core/device.js";
import { checking, describeValue } from "../core/errors.js";
import { isObject } from "../core/guards.js";
import { handleOf } from "../core/handle-owner.js";
import { disposing, type Handle } from "../core/handle.js";
import { builtins } from "../objects/builtins.js";
import type { MethodDescription } from "../objects/description.js";
import type { Module } from "../objects/module.js";
import type { Argument, Value } from "../objects/values.js";
import { tensor } from "../tensor/codec.js";
import { Tensor } from "../tensor/tensor.js";
import { sdkBuiltins, subjectsOf } from "./builtins.js";
import { findWeights, type Weight, type Weights } from "./weights.js";

export interface ModelOptions {
  /** Default: the first device of the type that the model was compiled for. */
  readonly device?: DeviceLike | undefined;
  /** By name, as `readSafetensors` gives them. Those on another device are copied. */
  readonly weights?: Weights | undefined;
}

/** What an SDK says of a Relax executable. */
export interface Executable {
  /** The device type that it was compiled for. */
  readonly device: string;
  readonly weights: readonly Weight[];
  readonly functions: readonly ModelFunction[];
}

/** `signature` has the inputs. The weights follow them; `null` is one that nothing uses. */
interface ModelFunction extends MethodDescription {
  readonly weights: readonly (string | null)[];
}

interface Source {
  readonly module: Module;
  readonly description: Executable;
  readonly registry: ClassRegistry;
  /** The error for an SDK that does not match its library. */
  readonly stale: (mismatch: string) => Error;
}

interface Resource {
  dispose(): void;
}

export const EXECUTABLE_KIND = "relax.VMExecutable";

const ALIGNMENT = 64;

/** TVM's pool never shrinks, and keeps a block for each size. It pays only where freeing waits. */
const enum Allocator {
  Naive = 1,
  Pooled = 2,
}

function callModule(module: Module, name: string, ...args: Argument[]): Value {
  return disposing(module.getFunction(name), (call) => call(...args));
}

function chooseDevice(options: unknown, compiledFor: string): number {
  if (!isObject(options) || options instanceof Map) {
    throw new TypeError(`createModel takes { device, weights }, got ${describeValue(options)}`);
  }
  const device = checking("createModel", "device", () =>
    packDevice(options["device"] ?? compiledFor),
  );
  if (device >> 16 === packDevice(compiledFor) >> 16) return device;
  throw new TypeError(
    `createModel: the model was compiled for ${compiledFor}, and cannot run on ${unpackDevice(device)}`,
  );
}

/** The VM wants the host as its last device, for shapes. */
async function initialise(vm: Module, device: number): Promise<void> {
  const host = [DeviceCode.Cpu, 0, Allocator.Naive];
  const others =
    device >> 16 === +DeviceCode.Cpu ? [] : [device >> 16, device & 0xffff, Allocator.Pooled];
  const call = vm.getFunction("vm_initialization");
  try {
    await call.async(...[...others, ...host].map(BigInt));
  } finally {
    call.dispose();
  }
}

function checkParameters(
  vm: Module,
  { name, signature, weights }: ModelFunction,
  source: Source,
): void {
  if (!callModule(source.module, "has_function", name)) throw source.stale(`${name} is missing`);
  const inputs = Number(callModule(vm, "get_function_arity", name)) - weights.length;
  const nameAt = (index: number): Value =>
    callModule(vm, "get_function_param_name", name, BigInt(index));
  const matches =
    (signature.rest ? inputs >= 0 : inputs === signature.parameters.length) &&
    weights.every((weight, index) => weight === null || weight === nameAt(inputs + index));
  if (!matches) throw source.stale(`the parameters of ${name} have changed`);
}

function withSelf(signature: Signature): Signature {
  const self = { name: "this", codec: array(orNull(tensor, false)) };
  return {
    ...signature,
    parameters: [self, ...signature.parameters],
    required: signature.required + 1,
    hasSelf: true,
  };
}

export async function loadModel(source: Source, options: ModelOptions): Promise<object> {
  const { module, description, registry } = source;
  const packedDevice = chooseDevice(options, description.device);
  const device = unpackDevice(packedDevice);
  const resources: Resource[] = [];
  const own = <R extends Resource>(resource: R): R => (resources.push(resource), resource);
  const ownHandle = (handle: Handle): Handle => (own({ dispose: () => handle.release() }), handle);
  const dispose = (): void => resources.splice(0).forEach((resource) => resource.dispose());
  try {
    // Views, so that the caller may dispose of its own tensors at once.
    const weights = new Map<string | null, Tensor>();
    for (const [name, weight] of findWeights(description.weights, options.weights ?? {})) {
      weights.set(name, own(weight.readOnly()));
    }
    const vm = own(callModule(module, "vm_load_executable") as Module);
    for (const each of description.functions) checkParameters(vm, each, source);
    for (const [name, weight] of weights) {
      const isAligned = weight.data % BigInt(ALIGNMENT) === 0n;
      if (packDevice(weight.device) === packedDevice && weight.isContiguous && isAligned) continue;
      weights.set(
        name,
        disposing(await weight.toAsync(device), (copy) => own(copy.readOnly())),
      );
      weight.dispose();
    }
    await initialise(vm, packedDevice);

    // Every call passes this tensor. It chooses the device's stream, and puts calls on different
    // streams in order, as they share the VM's pool of memory.
    const token = own(Tensor.empty([1], "uint8", device));
    const lock = ownHandle(sdkBuiltins.createLock());
    const model = { async: {}, dispose, [Symbol.dispose]: dispose };
    for (const { name, as, signature: inputs, weights: names } of description.functions) {
      const signature = withSelf(inputs);
      const raw = ownHandle(builtins.getModuleFunction(vm, name, false) as Handle);
      const method = ownHandle(sdkBuiltins.modelMethod(raw, lock));
      const aligned = sdkBuiltins.alignedMethod(method, ALIGNMENT, subjectsOf(name, signature));
      const call = own(ownedFunction(name, signature, aligned, registry, handleOf(vm)));
      const self = [token, ...names.map((each) => weights.get(each) ?? null)];
      defineMember(model, as, (...args: unknown[]) => call(self, ...args));
      defineMember(model.async, as, (...args: unknown[]) => call.async(self, ...args));
    }
    return model;
  } catch (error) {
    dispose();
    throw error;
  }
}
