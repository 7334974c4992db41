// Values whose C++ type is not declared: the value itself decides.
import { type Codec, type Encoding, refuseCell, type Signature } from "../call/codec.js";
import { isStreamLike } from "../cuda/stream.js";
import { refuseDisposed, refuseValue } from "../errors.js";
import { Tag, tagAt } from "../frame.js";
import { isMap, isUint8Array } from "../guards.js";
import { retain } from "../handle.js";
import { handleOf } from "../objects/object.js";
import { Scalar } from "../scalar.js";
import { array, dict, isRecord, list, map, shape } from "./containers.js";
import { callable } from "./functions.js";
import { int64, int64Number } from "./integers.js";
import { bool, device, dtype, float, none, pointer } from "./scalars.js";
import { stream } from "./streams.js";
import { isTensorLike, putTensor, tensor } from "./tensors.js";
import { bytes, string } from "./text.js";
import { error, isError } from "./unions.js";

const SCALARS = { float64: float, dtype, device, pointer };

function codecFor(value: unknown): Codec | undefined {
  switch (typeof value) {
    case "undefined":
      return none;
    case "boolean":
      return bool;
    case "number":
      return Number.isSafeInteger(value) && !Object.is(value, -0) ? int64 : float;
    case "bigint":
      return int64;
    case "string":
      return string;
    case "function":
      return anyFunction;
    default:
      if (value === null) return none;
      if (Array.isArray(value)) return anyArray;
      return isUint8Array(value) ? bytes : undefined;
  }
}

function writeObject(value: unknown, cell: number, call: Encoding): void {
  const handle = handleOf(value);
  if (handle.tag === Tag.List) return anyList.write(value, cell, call);
  if (handle.tag === Tag.Dict) return anyDict.write(value, cell, call);
  if (handle.isReleased) refuseDisposed("a live object");
  if (handle.tag !== Tag.None) return handle.put(cell);
  // An Any can be stored, so a borrowed view is no fit.
  if (isTensorLike(value)) return putTensor(value, cell, call, false);
  if (value instanceof Scalar) return SCALARS[value.kind].write(value.value, cell, call);
  if (isStreamLike(value)) return stream.write(value, cell, call);
  if (isError(value)) return error.write(value, cell, call);
  if (isMap(value) || isRecord(value)) return anyMap.write(value, cell, call);
  refuseValue(any.name, value);
}

export const any: Codec = {
  name: "a value that can cross the FFI",
  holdsTensors: true,
  write(value, cell, call) {
    const codec = codecFor(value);
    if (codec) codec.write(value, cell, call);
    else writeObject(value, cell, call);
  },
  matches: () => true,
  read(cell, realm) {
    const tag = tagAt(cell);
    if (tag === Tag.None) return null;
    if (tag === Tag.Int) return (realm.integersAsNumbers ? int64Number : int64).read(cell, realm);
    const codec = READERS.get(tag);
    if (codec) return codec.read(cell, realm);
    return tag >= Tag.Object
      ? realm.wrap(retain(cell))
      : refuseCell("of a type that ffi-gen knows", cell);
  },
};

export const packed: Signature = { parameters: [], required: 0, rest: any, result: any };

export const anyFunction = callable(() => packed);
export const anyList = list(any);
export const anyDict = dict(any, any);
const anyArray = array(any);
const anyMap = map(any, any);

const READERS = new Map<Tag, Codec>([
  [Tag.Bool, bool],
  [Tag.Float, float],
  [Tag.Pointer, pointer],
  [Tag.DataType, dtype],
  [Tag.Device, device],
  [Tag.TensorPointer, tensor],
  [Tag.Tensor, tensor],
  [Tag.RawString, string],
  [Tag.SmallString, string],
  [Tag.String, string],
  [Tag.BytesPointer, bytes],
  [Tag.SmallBytes, bytes],
  [Tag.Bytes, bytes],
  [Tag.Error, error],
  [Tag.Function, anyFunction],
  [Tag.Shape, shape],
  [Tag.Array, anyArray],
  [Tag.Map, anyMap],
  [Tag.List, anyList],
  [Tag.Dict, anyDict],
]);

/** An `ObjectRef`. Strings and bytes are not: TVM-FFI keeps short ones outside any object. */
export const anyObject: Codec = {
  ...any,
  name: "an object, a tensor, a container or a function",
  write(value, cell, call) {
    any.write(value, cell, call);
    if (!this.matches(cell) || string.matches(cell) || bytes.matches(cell))
      refuseValue(this.name, value);
  },
  matches: (cell) => tagAt(cell) >= Tag.Object,
  read(cell, realm) {
    return tagAt(cell) === Tag.None ? refuseCell(this.name, cell) : any.read(cell, realm);
  },
};
