// The addon's services, and the few of TVM-FFI's own functions that the runtime needs.
import { Binding, generalFunction } from "./call/binding.js";
import { type Codec, kept, type Signature, signatureOf } from "./call/codec.js";
import { t } from "./codecs/index.js";
import { handle, permanentHandle } from "./codecs/objects.js";
import type { Stream } from "./cuda/stream.js";
import type { Device } from "./device.js";
import type { DType } from "./dtype.js";
import { TOP, word } from "./frame.js";
import { adoptForEver, type Handle } from "./handle.js";
import { memo } from "./memo.js";
import { native, openTvmFfi } from "./native.js";
import type { Module } from "./objects/module.js";
import { Realm } from "./objects/realm.js";
import type { TensorDescription } from "./tensor/description.js";
import type { Tensor } from "./tensor/tensor.js";
import type { TypedArray } from "./tensor/tensor-types.js";
import type { Argument, BoundFunction, Value } from "./values.js";

export type Member = [name: string, doc: string, metadata: string, flags: number];

/** What is `unknown` comes from the user, and is checked against the signature in the addon. */
interface Services {
  fromPointer(
    data: unknown,
    shape: unknown,
    strides: unknown,
    dtype: unknown,
    device: unknown,
  ): Tensor;
  allocate(shape: unknown, dtype: unknown, device: unknown, zeroed: boolean): Tensor;
  describe(tensor: Handle): TensorDescription;
  tensorText(tensor: Handle): string;
  fromDlpack(address: bigint): Tensor;
  toDlpack(tensor: Tensor): bigint;
  firstDevice(container: Handle): number;
  copy(target: Tensor, source: unknown, wait: boolean): void;
  convertHalves(target: TypedArray, source: TypedArray, dtype: DType): void;

  view(base: Tensor, shape: unknown, strides: unknown, offset: unknown): Tensor;
  reshape(base: Tensor, shape: unknown): Tensor;
  slice(base: Tensor, axis: unknown, start: unknown, end: unknown, step: unknown): Tensor;
  select(base: Tensor, axis: unknown, index: unknown): Tensor;
  transpose(base: Tensor, first: unknown, second: unknown): Tensor;
  corner(base: Tensor, count: number): Tensor;
  reinterpret(array: TypedArray, shape: unknown, dtype: DType): Tensor;
  paddedSize(shape: unknown, dtype: unknown): number;
  alignedView(array: TypedArray, shape: unknown, dtype: unknown): Tensor;

  openLibraries(paths: readonly string[]): Handle[];
  getGlobal(name: string): Handle | undefined;
  getOwnedGlobal(name: unknown): Handle | undefined;
  setGlobal(name: unknown, fn: unknown, override: unknown): void;
  globalNames(): string[];
  query(name: string, operands: Argument[]): Value;
  getExport(module: Module, name: string): Handle | undefined;
  getModuleFunction(module: unknown, name: unknown, queryImports: unknown): Handle | undefined;
  lineage(typeIndex: number): [string, ...string[]];
  describeType(
    typeKey: string,
  ): [index: number, doc: string | null, fields: Member[], methods: Member[]] | null;
  generatedInit(typeKey: string): Handle | undefined;
  enumEntries(typeKey: string): { keys(): Iterable<Value> };
  method(typeKey: string, name: string): Handle | undefined;
  fieldAccessor(typeKey: string, name: string, writes: boolean): Handle | undefined;

  listDevices(): Map<string, unknown>[];
  driverVersion(): number;
  memoryInfo(device: unknown): Map<string, unknown>;
  trimMemory(device: unknown): void;
  createStream(device: unknown): Handle;
  leasedStream(lease: Handle): bigint;
  streamDevice(stream: bigint): Device;
  synchronizeStream(device: Device, stream: Stream): void;
  queryStream(device: Device, stream: Stream): boolean;
  recordEvent(device: Device, stream: Stream, timing: unknown): Handle;
  waitForEvent(device: Device, stream: Stream, event: Handle): void;
  synchronizeEvent(device: Device, event: Handle): void;
  queryEvent(device: Device, event: Handle): boolean;
  elapsedTime(device: Device, start: Handle, end: Handle): number;
  beginCapture(device: Device, stream: Stream): void;
  endCapture(): Handle;
  replay(graph: Handle, stream: Stream): void;
}

export type Builtins = { readonly [Name in keyof Services]: BoundFunction<Services[Name]> };

/** The realm of calls that no SDK made. */
export const sharedRealm = new Realm(false);

const TYPES = {
  ...t,
  handle,
  permanentHandle,
  permanentHandles: t.array(permanentHandle),
  keptTensor: kept(t.tensor),
  optionalShape: t.optional(t.shape),
  paths: t.array(t.cString),
};

const createBuiltin = memo((name: string): Handle => {
  openTvmFfi();
  native.createBuiltin(word(TOP), name);
  return adoptForEver(word(TOP));
});

/** Reads "name: type, type): type". A parameter without a type is named after it. */
function parseSignature(text: string): Signature {
  const [list = "", result = ""] = text.split("): ");
  const typeOf = (name: string): Codec => TYPES[name as keyof typeof TYPES] as Codec;
  const parameters = (list ? list.split(", ") : []).map((parameter) => {
    const [name = "", type = name] = parameter.split(": ");
    return { name, codec: typeOf(type) };
  });
  return signatureOf(parameters, typeOf(result));
}

export const builtins = {} as Builtins;
for (const [name, text] of Object.entries(native.builtinSignatures())) {
  const [label = "", rest = ""] = text.split("(");
  const describe = (): Signature => parseSignature(rest);
  const binding = new Binding(label, sharedRealm, describe, () => createBuiltin(name));
  (builtins as Record<string, unknown>)[name] = generalFunction(binding);
}

/** Binds a builtin of one parameter whose types and realm only the caller knows. */
export function bindBuiltin(
  name: "identity" | "enumEntries",
  label: string,
  realm: Realm,
  value: Codec,
  result: Codec,
): Binding {
  return new Binding(
    label,
    realm,
    () => t.fn({ value }, result),
    () => createBuiltin(name),
  );
}

/** Binds one of the functions that libtvm_ffi itself registers. */
export function bindCore(
  name: string,
  label: string,
  realm: Realm,
  describe: () => Signature,
): Binding {
  return new Binding(label, realm, describe, () => {
    const found = builtins.getGlobal(name);
    if (!found) throw new Error(`${label} needs ${name}, which this release of TVM-FFI lacks.`);
    return found;
  });
}

/** The type keys from a live object's own up to `ffi.Object`. */
export const lineageOf = memo(builtins.lineage);
