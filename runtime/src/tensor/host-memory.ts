// JavaScript's access to the memory of a contiguous host tensor.
import { native } from "../core/addon.js";
import { TOP, word } from "../core/frame.js";
import type { Handle } from "../core/handle.js";
import { attachBuffer, hasBuffer } from "./base.js";

function bufferOver(tensor: Handle): ArrayBuffer {
  tensor.put(word(TOP));
  return native.getTensorBuffer(word(TOP));
}

/** The buffer that holds the tensor, which starts at the address `data`, and its offset there. */
export function sharedMemoryOf(tensor: Handle, data: bigint): [ArrayBufferLike, number] {
  if (!hasBuffer(tensor)) attachBuffer(tensor, bufferOver(tensor));
  return [tensor.probe.buffer, Number(data - native.addressOf(tensor.probe))];
}

/**
 * A callback's borrowed view is freed when the callback returns, so an array over it could dangle.
 * The user gets a mirror, whose changes are written back before native code sees the view again.
 */
class Mirror {
  readonly bytes: Uint8Array;
  readonly #memory: Uint8Array;
  readonly #synchronized: Uint8Array;

  constructor(tensor: Handle) {
    this.#memory = new Uint8Array(bufferOver(tensor));
    this.#synchronized = this.#memory.slice();
    this.bytes = this.#memory.slice();
  }

  synchronize(): void {
    const { bytes } = this;
    const [memory, before] = [this.#memory, this.#synchronized];
    // The user may have transferred the mirror's buffer.
    if (bytes.length === 0) return;
    if (Buffer.compare(bytes, before) !== 0) {
      for (let index = 0; index < bytes.length; index++) {
        if (bytes[index] !== before[index]) memory[index] = bytes[index] as number;
      }
    }
    before.set(memory);
    bytes.set(memory);
  }
}

const mirrors = new WeakMap<Handle, Mirror>();

export function mirrorOf(borrowed: Handle): [ArrayBufferLike, number] {
  let mirror = mirrors.get(borrowed);
  if (mirror) mirror.synchronize();
  else mirrors.set(borrowed, (mirror = new Mirror(borrowed)));
  return [mirror.bytes.buffer, 0];
}

export function writeBackMirror(borrowed: Handle): void {
  mirrors.get(borrowed)?.synchronize();
}
