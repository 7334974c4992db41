import { ownedFunction, targetOf } from "../call/binding.js";
import { type Codec, Encoding, hasTag, refuseCell, type Signature } from "../call/codec.js";
import { putCallback, type RunCallback } from "../call/lent-callback.js";
import { putError } from "../call/native-errors.js";
import type { Call } from "../call/specialize.js";
import { currentScope, runInScope } from "../call/stream-choice.js";
import { Mismatch, refuse, refuseValue } from "../errors.js";
import { ARGUMENTS, CELL, COUNTS, RESULT, Tag, tagAt, word, words } from "../frame.js";
import { retain } from "../handle.js";
import type { Realm } from "../objects/realm.js";
import { borrowTensor, type Tensor } from "../tensor/tensor.js";
import { none } from "./scalars.js";

/** Runs a callback on the frame that the addon built. The addon unwinds the stack afterwards. */
function runCallback(callback: Call, signature: Signature, realm: Realm, frame: number): void {
  let borrowed: Tensor[] | undefined;
  let subject = "a native argument";
  try {
    const args: unknown[] = [];
    for (let index = 0, count = word(frame + COUNTS); index < count; index++) {
      const cell = frame + ARGUMENTS + CELL * index;
      if (tagAt(cell) === Tag.TensorPointer) {
        const view = borrowTensor(retain(cell));
        (borrowed ??= []).push(view);
        args.push(view);
      } else {
        const codec = signature.parameters[index]?.codec ?? signature.rest;
        args.push(
          codec ? codec.read(cell, realm) : refuse(`one of ${index}`, `number ${index + 1}`),
        );
      }
    }
    const result = callback(...args);
    subject = "the result";
    if (signature.result !== none)
      signature.result.write(result, frame + RESULT, new Encoding(realm));
  } catch (thrown) {
    putError(frame + RESULT, Mismatch.is(thrown) ? thrown.toError("A callback", subject) : thrown);
    words[frame + RESULT] = Tag.Raised;
  } finally {
    borrowed?.forEach((view) => view.dispose());
  }
}

export function callable(describe: () => Signature): Codec {
  return {
    name: "a function",
    family: "function",
    write(value, cell, { realm, blockingFrame }) {
      if (typeof value !== "function") refuseValue(this.name, value);
      const handle = targetOf(value)?.handle;
      if (handle?.isReleased) refuse("a live function", "one that has been disposed of");
      if (handle) return handle.put(cell);
      const signature = describe();
      const scope = currentScope();
      const run: RunCallback = (frame, posted) => {
        if (!posted) return runCallback(value as Call, signature, realm, frame);
        // A call from another thread arrives through the event loop, outside every scope.
        runInScope(scope, () => runCallback(value as Call, signature, realm, frame));
      };
      putCallback(cell, run, blockingFrame);
    },
    matches: hasTag(Tag.Function),
    read(cell, realm) {
      if (!this.matches(cell)) refuseCell(this.name, cell);
      return ownedFunction({
        label: "a native function",
        signature: describe(),
        handle: retain(cell),
        realm,
      });
    },
  };
}
