// Values whose C++ type is not declared: the value itself decides.
import { rejectDisposed, rejectValue } from "../../core/errors.js";
import { Tag, tagAt } from "../../core/frame.js";
import { isMap, isRecord, isUint8Array } from "../../core/guards.js";
import { handleOf } from "../../core/handle-owner.js";
import { retain } from "../../core/handle.js";
import { type Codec, type Encoding, rejectCell, type Signature } from "../codec.js";
import { Scalar } from "../scalar.js";
import { classCodecOfTag, classCodecOfValue } from "./class-codecs.js";
import { array, map, shape } from "./containers.js";
import { callable } from "./functions.js";
import { bigInteger, int64, int64Number } from "./integers.js";
import { bool, device, dtype, float, none, pointer } from "./scalars.js";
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
      return bigInteger;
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
  if (handle.tag === Tag.List) return anyArray.write(value, cell, call);
  if (handle.tag === Tag.Dict) return anyMap.write(value, cell, call);
  if (handle.isReleased) rejectDisposed("a live object");
  if (handle.tag !== Tag.None) return handle.put(cell);
  const codec = classCodecOfValue(value);
  if (codec) return codec.write(value, cell, call);
  if (value instanceof Scalar) return SCALARS[value.kind].write(value.value, cell, call);
  if (isError(value)) return error.write(value, cell, call);
  if (isMap(value) || isRecord(value)) return anyMap.write(value, cell, call);
  rejectValue(any.name, value);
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
  read(cell, registry) {
    const tag = tagAt(cell);
    if (tag === Tag.None) return null;
    if (tag === Tag.Int)
      return (registry.integersAsNumbers ? int64Number : int64).read(cell, registry);
    const codec = READERS.get(tag) ?? classCodecOfTag(tag);
    if (codec) return codec.read(cell, registry);
    return tag >= Tag.Object
      ? registry.wrap(retain(cell))
      : rejectCell("of a type that ffi-gen knows", cell);
  },
};

export const packed: Signature = { parameters: [], required: 0, rest: any, result: any };

export const anyFunction = callable(() => packed);
const anyArray = array(any);
const anyMap = map(any, any);

const READERS = new Map<Tag, Codec>([
  [Tag.Bool, bool],
  [Tag.BigInt, bigInteger],
  [Tag.Float, float],
  [Tag.Pointer, pointer],
  [Tag.DataType, dtype],
  [Tag.Device, device],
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
]);

/** An `ObjectRef`. Strings and bytes are not: TVM-FFI keeps short ones outside any object. */
export const anyObject: Codec = {
  ...any,
  name: "an object, a tensor, a container or a function",
  write(value, cell, call) {
    any.write(value, cell, call);
    if (!this.matches(cell) || string.matches(cell) || bytes.matches(cell))
      rejectValue(this.name, value);
  },
  matches: (cell) => tagAt(cell) >= Tag.Object,
  read(cell, registry) {
    return tagAt(cell) === Tag.None ? rejectCell(this.name, cell) : any.read(cell, registry);
  },
};
