import { type Codec, giveUpIf, hasTag, kept, rejectCell, returnIf } from "../call/codec.js";
import { registerClassCodec } from "../call/codecs/class-codecs.js";
import { RESULT, Tag, tagAt } from "../core/frame.js";
import { adopt, disposing, retain } from "../core/handle.js";
import { isTensorLike, putTensor, TENSOR_LIKE } from "./argument.js";
import { markBorrowed, quickTensorHandle } from "./base.js";
import { inlineTypedArray } from "./inline-arrays.js";
import { mayNameItsStream, wrapTensor } from "./tensor.js";

const TAGS = [Tag.Tensor, Tag.TensorPointer];

function read(cell: number): unknown {
  if (tagAt(cell) === Tag.Tensor) return wrapTensor(retain(cell));
  if (tagAt(cell) !== Tag.TensorPointer) rejectCell("a Tensor", cell);
  // The memory behind a bare DLTensor* has no known lifetime, so it is copied.
  return disposing(wrapTensor(retain(cell)), (view) => view.clone());
}

export const tensor: Codec = {
  name: TENSOR_LIKE,
  family: "tensor",
  holdsTensors: true,
  write: putTensor,
  matches: hasTag(...TAGS),
  read,
  inlineWrite(value, offset, code) {
    const find = `const handle = ${code.callOf(quickTensorHandle, value)};`;
    const write =
      code.put(offset, Tag.Tensor, "handle.low", "handle.high") +
      giveUpIf(`!device && (device = handle.device) && ${code.callOf(mayNameItsStream, value)}`);
    return code.isFlexible
      ? `${find} if (handle.probe.length) { ${write} } else ${inlineTypedArray(value, offset, code)}`
      : find + giveUpIf("!handle.probe.length") + write;
  },
  inlineRead: (code) =>
    returnIf(Tag.Tensor, code.callOf(wrapTensor, code.callOf(adopt, code.at(RESULT)))),
};

registerClassCodec({
  tags: TAGS,
  accepts: isTensorLike,
  // The callee can store an Any, so a borrowed view must not cross as one.
  write: kept(tensor).write,
  read,
  borrow: (cell) => wrapTensor(markBorrowed(retain(cell))),
});
