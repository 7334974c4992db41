// The addon's services, and the few of TVM-FFI's own functions that the runtime needs.
import { Binding } from "./call/binding.js";
import { type Codec, type Signature, signatureOf } from "./call/codec.js";
import { invoke, invokeAsync } from "./call/invoke.js";
import { t } from "./codecs/index.js";
import { handle, permanentHandle } from "./codecs/objects.js";
import type { Stream } from "./cuda/stream.js";
import type { Device, DeviceLike } from "./device.js";
import type { DType, DTypeLike } from "./dtype.js";
import { TOP, word } from "./frame.js";
import { adoptForEver, type Handle } from "./handle.js";
import { native, openTvmFfi } from "./native.js";
import { Realm } from "./objects/realm.js";
import type { Tensor } from "./tensor/tensor.js";
import type { Argument, Callback, Value } from "./values.js";

type Extents = readonly (number | bigint)[];
type Member = [name: string, doc: string, metadata: string, flags: number];
type Builtin<A extends unknown[], R> = ((...args: A) => R) & { async(...args: A): Promise<R> };

/** The realm of calls that no SDK made. */
export const sharedRealm = new Realm(false);

function createBuiltin(name: string): Handle {
  openTvmFfi();
  native.createBuiltin(word(TOP), name);
  return adoptForEver(word(TOP));
}

/** `label` is what the user called, so that a wrong argument is reported in those words. */
function builtin<A extends unknown[], R>(
  name: string,
  label: string,
  describe: () => Signature,
): Builtin<A, R> {
  const binding = new Binding(label, sharedRealm, describe, () => createBuiltin(name));
  return Object.assign((...args: A) => invoke(binding.target, args) as R, {
    async: (...args: A) => invokeAsync(() => binding.target, args) as Promise<R>,
  });
}

/** Passes values on to a builtin whose types only the caller knows. */
export function bindIdentity(
  label: string,
  realm: Realm,
  parameter: Codec,
  result: Codec,
): Binding {
  const describe = (): Signature => signatureOf([{ name: "value", codec: parameter }], result);
  return new Binding(label, realm, describe, () => (identity ??= createBuiltin("identity")));
}
let identity: Handle | undefined;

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

const { bool, device, dtype, int32, int64Number, pointer, shape, stream, string, tensor } = t;
const strides = t.optional(shape);
const members = t.array(t.tuple(string, string, string, int64Number));
const fn = t.fn;
const ordinal = int32;

export const builtins = {
  view: builtin<[Tensor, Extents, Extents | undefined, DType, number], Tensor>(
    "view",
    "Tensor.view",
    () => fn({ tensor, shape, strides, dtype, offset: int64Number }, tensor),
  ),
  fromPointer: builtin<
    [bigint | number, Extents, Extents | undefined, DTypeLike, DeviceLike],
    Tensor
  >("fromPointer", "Tensor.fromPointer", () =>
    fn({ data: pointer, shape, strides, dtype, device }, tensor),
  ),
  allocate: builtin<[Extents, DTypeLike, DeviceLike, boolean], Tensor>(
    "allocate",
    "Tensor.empty",
    () => fn({ shape, dtype, device, zeroed: bool }, tensor),
  ),
  describe: builtin<[Handle], [number[], number[], DType, Device, bigint]>(
    "describe",
    "Tensor",
    () => fn({ tensor: handle }, t.tuple(shape, shape, dtype, device, pointer)),
  ),
  fromDlpack: builtin<[unknown], Tensor>("fromDlpack", "__dlpack__()", () =>
    fn({ address: pointer }, tensor),
  ),
  toDlpack: builtin<[Tensor], bigint>("toDlpack", "Tensor.__dlpack__", () =>
    fn({ tensor: t.any }, pointer),
  ),
  copy: builtin<[Tensor, Tensor, boolean], undefined>("copy", "Tensor copy", () =>
    fn({ target: tensor, source: tensor, wait: bool }, t.void),
  ),
  firstDevice: builtin<[Handle], number>("firstDevice", "a call", () =>
    fn({ container: handle }, int32),
  ),

  openLibrary: builtin<[string, boolean, boolean], Handle>("openLibrary", "load", () =>
    fn({ path: t.cString, isDependency: bool, isFirst: bool }, permanentHandle),
  ),
  getGlobal: builtin<[string], Handle | undefined>("getGlobal", "an SDK", () =>
    fn({ name: string }, permanentHandle),
  ),
  getOwnedGlobal: builtin<[string], Handle | undefined>("getGlobal", "getGlobalFunction", () =>
    fn({ name: string }, handle),
  ),
  setGlobal: builtin<[string, Callback, boolean], undefined>(
    "setGlobal",
    "registerGlobalFunction",
    () => fn({ name: string, fn: t.function, override: bool }, t.void),
  ),
  globalNames: builtin<[], string[]>("globalNames", "listGlobalFunctions", () =>
    fn({}, t.array(string)),
  ),
  query: builtin<[string, Argument[]], Value>("query", "the registry", () =>
    fn({ name: string, operands: t.array(t.any) }, t.any),
  ),
  lineage: builtin<[number], [string, ...string[]]>("lineage", "typeKey", () =>
    fn({ index: int32 }, t.array(string)),
  ),
  describeType: builtin<[string], [number, string | null, Member[], Member[]] | null>(
    "describeType",
    "describeType",
    () => fn({ typeKey: string }, t.optional(t.tuple(int32, t.optional(string), members, members))),
  ),
  typeAttribute: builtin<[string, string], Handle | undefined>("typeAttribute", "a class", () =>
    fn({ typeKey: string, name: string }, handle),
  ),
  typeFunction: builtin<[string, string], Handle | undefined>("typeAttribute", "a class", () =>
    fn({ typeKey: string, name: string }, permanentHandle),
  ),
  method: builtin<[string, string], Handle | undefined>("method", "a class", () =>
    fn({ typeKey: string, name: string }, permanentHandle),
  ),
  fieldAccessor: builtin<[string, string, boolean], Handle | undefined>(
    "fieldAccessor",
    "a class",
    () => fn({ typeKey: string, name: string, writes: bool }, permanentHandle),
  ),

  listDevices: builtin<[], [string, number, number, number, number][]>(
    "listDevices",
    "cuda.devices",
    () => fn({}, t.array(t.tuple(string, int64Number, int32, int32, int32))),
  ),
  driverVersion: builtin<[], number>("driverVersion", "cuda", () => fn({}, int32)),
  memoryInfo: builtin<[number], [number, number, number, number]>(
    "memoryInfo",
    "cuda.memoryInfo",
    () => fn({ ordinal }, shape),
  ),
  trimMemory: builtin<[number], undefined>("trimMemory", "cuda.trimMemory", () =>
    fn({ ordinal }, t.void),
  ),
  createStream: builtin<[number], [Handle, bigint]>("createStream", "new Stream", () =>
    fn({ ordinal }, t.tuple(handle, pointer)),
  ),
  streamDevice: builtin<[bigint], number>("streamDevice", "Stream.from", () =>
    fn({ stream: pointer }, int32),
  ),
  synchronizeStream: builtin<[number, Stream], undefined>(
    "synchronizeStream",
    "Stream.synchronize",
    () => fn({ ordinal, stream }, t.void),
  ),
  queryStream: builtin<[number, Stream], boolean>("queryStream", "Stream.isIdle", () =>
    fn({ ordinal, stream }, bool),
  ),
  recordEvent: builtin<[number, Stream, boolean], Handle>("recordEvent", "Stream.record", () =>
    fn({ ordinal, stream, timing: bool }, handle),
  ),
  waitForEvent: builtin<[number, Stream, Handle], undefined>("waitForEvent", "Stream.waitFor", () =>
    fn({ ordinal, stream, event: handle }, t.void),
  ),
  synchronizeEvent: builtin<[number, Handle], undefined>(
    "synchronizeEvent",
    "Event.synchronize",
    () => fn({ ordinal, event: handle }, t.void),
  ),
  queryEvent: builtin<[number, Handle], boolean>("queryEvent", "Event.isDone", () =>
    fn({ ordinal, event: handle }, bool),
  ),
  elapsedTime: builtin<[number, Handle, Handle], number>(
    "elapsedTime",
    "Event.millisecondsSince",
    () => fn({ ordinal, start: handle, end: handle }, t.float64),
  ),
  beginCapture: builtin<[number, Stream], undefined>("beginCapture", "Graph.capture", () =>
    fn({ ordinal, stream }, t.void),
  ),
  endCapture: builtin<[], Handle>("endCapture", "Graph.capture", () => fn({}, handle)),
  replay: builtin<[Handle, Stream], undefined>("replay", "Graph.replay", () =>
    fn({ graph: handle, stream }, t.void),
  ),
};
