import {
  type Codec,
  type Encoding,
  giveUpIf,
  hasTag,
  refuseCell,
  returnIf,
} from "../call/codec.js";
import { refuse, refuseDisposed, refuseValue } from "../errors.js";
import { longAt, putLong, RESULT, Tag, tagAt } from "../frame.js";
import { adopt, disposing, retain } from "../handle.js";
import { native } from "../native.js";
import { isTypedArray, putTypedArray } from "../tensor/buffers.js";
import { importTensor, isForeignTensor } from "../tensor/foreign.js";
import {
  isBorrowed,
  mayNameItsStream,
  quickTensorHandle,
  tensorHandle,
  type Tensor,
  wrapTensor,
} from "../tensor/tensor.js";

const NAME = "a Tensor, a foreign tensor or a typed array";
const OBJECT_HEADER_BYTES = 24n;

export function isTensorLike(value: unknown): boolean {
  return tensorHandle(value).tag === Tag.Tensor || isTypedArray(value) || isForeignTensor(value);
}

/** `lends` says that the callee cannot keep what it is given. */
export function putTensor(value: unknown, cell: number, call: Encoding, lends: boolean): void {
  const handle = tensorHandle(value);
  if (handle.tag !== Tag.Tensor)
    return isTypedArray(value) ? putTypedArray(cell, value) : putForeign(value, cell, call, lends);
  if (handle.isReleased) refuseDisposed("a live Tensor");
  handle.put(cell);
  if (isBorrowed(value as Tensor)) {
    if (!lends) refuse("a Tensor that can be kept", "a view that a callback borrowed; clone() it");
    putLong(cell, Tag.TensorPointer, longAt(cell) + OBJECT_HEADER_BYTES);
  } else if (handle.probe.length === 0) {
    refuse("a live Tensor", "one whose buffer is detached");
  }
  if (call.device !== 0 || handle.device === 0) return;
  call.device = handle.device;
  if (mayNameItsStream(value as Tensor)) call.foreignTensor = value as Tensor;
}

function putForeign(value: unknown, cell: number, call: Encoding, lends: boolean): void {
  if (!isForeignTensor(value)) refuseValue(NAME, value);
  const { tensor, isOurs } = importTensor(value);
  const hadDevice = call.device !== 0;
  putTensor(tensor, cell, call, lends);
  if (!hadDevice && call.device !== 0) call.foreignTensor = value;
  if (!isOurs) return;
  // From here on it is one of the call's temporaries.
  native.retain(cell);
  native.keepResult(cell);
  tensor.dispose();
}

export const tensor: Codec = {
  name: NAME,
  family: "tensor",
  holdsTensors: true,
  write: (value, cell, call) =>
    putTensor(value, cell, call, call.depth === 0 && call.blockingFrame !== undefined),
  matches: hasTag(Tag.Tensor, Tag.TensorPointer),
  read(cell) {
    if (tagAt(cell) === Tag.Tensor) return wrapTensor(retain(cell));
    if (!this.matches(cell)) refuseCell("a Tensor", cell);
    // Nobody says how long the memory behind a bare DLTensor* lasts.
    return disposing(wrapTensor(retain(cell)), (view) => view.clone());
  },
  inlineWrite: (value, offset, code) =>
    `const handle = ${code.callOf(quickTensorHandle, value)};` +
    giveUpIf("!handle.probe.length") +
    code.put(offset, Tag.Tensor, "handle.low", "handle.high") +
    giveUpIf(`!device && (device = handle.device) && ${code.callOf(mayNameItsStream, value)}`),
  inlineRead: (code) =>
    returnIf(Tag.Tensor, code.callOf(wrapTensor, code.callOf(adopt, code.at(RESULT)))),
};
