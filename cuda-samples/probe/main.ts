import { Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { probe } from "../../generated/probe/index.js";

export async function main(device: "cpu" | "cuda"): Promise<void> {
  // The probe reads no memory, so without a GPU a made-up tensor and stream will do.
  using tensor =
    device === "cuda"
      ? Tensor.empty([1], "float32", device)
      : Tensor.fromPointer({ data: 0x1000n, shape: [1], dtype: "float32", device: "cuda" });
  using stream = device === "cuda" ? new Stream(device) : Stream.fromHandle(0x5eedn, "cuda");
  const show = (when: string, handle: bigint): void =>
    console.log(`${when}: ${handle === stream.handle ? "our stream" : `stream ${handle}`}`);

  show("outside a scope", probe.stream_of(tensor));
  await withStream(stream, async () => {
    show("inside withStream", probe.stream_of(tensor));
    show("on another thread", await probe.stream_of.async(tensor));
    show("after an await", probe.stream_of(tensor));
  });
  show("as a parameter", probe.stream_given(stream));
}
