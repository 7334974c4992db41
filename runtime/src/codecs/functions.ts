import { ownedFunction, targetOf } from "../call/binding.js";
import { type Codec, Encoding, giveUpIf, reader, type Signature } from "../call/codec.js";
import { lendCallback, putCallback, type RunCallback } from "../call/lent-callback.js";
import { putError } from "../call/native-errors.js";
import type { Call } from "../call/specialize.js";
import { currentScope, runInScope } from "../call/stream-choice.js";
import { Mismatch, refuse, refuseDisposed, refuseValue } from "../errors.js";
import {
  ARGUMENTS,
  CALLBACK_FRAME,
  CELL,
  COUNTS,
  IS_POSTED,
  RESULT,
  Tag,
  tagAt,
  word,
  words,
} from "../frame.js";
import { isFunction } from "../guards.js";
import { retain } from "../handle.js";
import type { Realm } from "../objects/realm.js";
import { borrowTensor, type Tensor } from "../tensor/tensor.js";
import { none } from "./scalars.js";

/** Runs a callback on the frame that the addon built. The addon unwinds the stack afterwards. */
function runCallback(callback: Call, signature: Signature, realm: Realm, frame: number): void {
  let borrowed: Tensor[] | undefined;
  let subject = "a native argument";
  try {
    const args = new Array<unknown>(word(frame + COUNTS));
    for (let index = 0; index < args.length; index++) {
      const cell = frame + ARGUMENTS + CELL * index;
      if (tagAt(cell) === Tag.TensorPointer) {
        const view = borrowTensor(retain(cell));
        (borrowed ??= []).push(view);
        args[index] = view;
      } else {
        const codec = signature.parameters[index]?.codec ?? signature.rest;
        args[index] = codec
          ? codec.read(cell, realm)
          : refuse(`one of ${index}`, `number ${index + 1}`);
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

function runnerOf(callback: Call, signature: Signature, realm: Realm): RunCallback {
  const scope = currentScope();
  return () => {
    const frame = word(CALLBACK_FRAME);
    if (!word(frame + IS_POSTED)) return runCallback(callback, signature, realm, frame);
    // A call from another thread arrives through the event loop, outside every scope.
    runInScope(scope, () => runCallback(callback, signature, realm, frame));
  };
}

export function callable(describe: () => Signature): Codec {
  const lend = (value: unknown, cell: number, frame: number, realm: Realm): boolean =>
    isFunction(value) &&
    !targetOf(value) &&
    lendCallback(cell, runnerOf(value, describe(), realm), frame);
  return {
    ...reader("a function", [Tag.Function], (cell, realm) =>
      ownedFunction("a native function", describe(), retain(cell), realm),
    ),
    family: "function",
    write(value, cell, { realm, blockingFrame }) {
      if (!isFunction(value)) refuseValue(this.name, value);
      const handle = targetOf(value)?.handle;
      if (handle?.isReleased) refuseDisposed("a live function");
      if (handle) handle.put(cell);
      else putCallback(cell, runnerOf(value, describe(), realm), blockingFrame);
    },
    inlineWrite: (value, offset, code) =>
      giveUpIf(`!${code.callOf(lend, value, code.at(offset), "top", code.use(code.realm))}`),
  };
}
