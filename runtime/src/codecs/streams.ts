import { type Codec, hasTag, refuseCell } from "../call/codec.js";
import { addressOf, StreamState } from "../call/stream-choice.js";
import { streamStateOf } from "../cuda/stream.js";
import { refuseValue } from "../errors.js";
import { longAt, putLong, Tag, tagAt } from "../frame.js";

function streamCodec(tag: Tag): Codec {
  const name = "a Stream, a foreign stream or a stream's address";
  return {
    name,
    write(value, cell, call) {
      const address = addressOf(value === null ? 0n : value);
      const stream =
        address === undefined
          ? (streamStateOf(value) ?? refuseValue(name, value))
          : new StreamState(address, 0);
      putLong(cell, tag, stream.handle);
      (call.streamArguments ??= []).push(stream);
    },
    matches: hasTag(tag),
    read(cell) {
      const known = tagAt(cell) === tag || tagAt(cell) === Tag.None;
      return known ? BigInt.asUintN(64, longAt(cell)) : refuseCell(name, cell);
    },
  };
}

export const stream = streamCodec(Tag.Pointer);
export const streamInt = streamCodec(Tag.Int);
