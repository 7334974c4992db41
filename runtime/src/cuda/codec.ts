import type { Codec } from "../call/codec.js";
import { registerClassCodec } from "../call/codecs/class-codecs.js";
import { addressReader } from "../call/codecs/scalars.js";
import { StreamState } from "../call/stream-choice.js";
import { addressOf } from "../core/address.js";
import { rejectValue } from "../core/errors.js";
import { Tag } from "../core/frame.js";
import { putStreamArgument } from "./builtins.js";
import { isStreamLike, streamStateOf } from "./stream.js";

function streamCodec(tag: Tag): Codec {
  const name = "a Stream, a foreign stream or a stream's address";
  return {
    ...addressReader(name, tag),
    write(value, cell, call) {
      const address = addressOf(value === null ? 0n : value);
      const stream =
        address === undefined
          ? (streamStateOf(value) ?? rejectValue(name, value))
          : new StreamState(address, 0);
      putStreamArgument(stream, tag, cell, call);
    },
  };
}

export const stream = streamCodec(Tag.Pointer);
export const streamInt = streamCodec(Tag.Int);

registerClassCodec({ ...stream, tags: [], accepts: isStreamLike });
