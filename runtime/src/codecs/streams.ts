import type { Codec } from "../call/codec.js";
import { addressOf, StreamState } from "../call/stream-choice.js";
import { streamStateOf } from "../cuda/stream.js";
import { refuseValue } from "../errors.js";
import { putLong, Tag } from "../frame.js";
import { addressReader } from "./scalars.js";

function streamCodec(tag: Tag): Codec {
  const name = "a Stream, a foreign stream or a stream's address";
  return {
    ...addressReader(name, tag),
    write(value, cell, call) {
      const address = addressOf(value === null ? 0n : value);
      const stream =
        address === undefined
          ? (streamStateOf(value) ?? refuseValue(name, value))
          : new StreamState(address, 0);
      putLong(cell, tag, stream.handle);
      (call.streamArguments ??= []).push(stream);
    },
  };
}

export const stream = streamCodec(Tag.Pointer);
export const streamInt = streamCodec(Tag.Int);
