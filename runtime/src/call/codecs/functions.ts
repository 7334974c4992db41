import { Mismatch, reject, rejectDisposed, rejectValue } from "../../core/errors.js";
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
} from "../../core/frame.js";
import { isFunction } from "../../core/guards.js";
import { retain } from "../../core/handle.js";
import { ownedFunction, targetOf } from "../binding.js";
import {
  type ClassRegistry,
  type Codec,
  Encoding,
  giveUpIf,
  reader,
  type Signature,
} from "../codec.js";
import { putError } from "../native-errors.js";
import { currentSignals, runWithSignals } from "../signals.js";
import type { Call } from "../specialize.js";
import { currentScope, runInScope } from "../stream-choice.js";
import { putCallback, type RunCallback, useTrampoline } from "../trampoline.js";
import { type Borrowed, classCodecOfTag } from "./class-codecs.js";
import { none } from "./scalars.js";

/** Runs a callback on the frame that the addon built. The addon unwinds the stack afterwards. */
function runCallback(
  callback: Call,
  signature: Signature,
  registry: ClassRegistry,
  frame: number,
): void {
  let borrowed: Borrowed[] | undefined;
  let subject = "a native argument";
  try {
    const args = new Array<unknown>(word(frame + COUNTS));
    for (let index = 0; index < args.length; index++) {
      const cell = frame + ARGUMENTS + CELL * index;
      const tag = tagAt(cell);
      const view = tag === Tag.TensorPointer && classCodecOfTag(tag)?.borrow?.(cell);
      if (view) {
        (borrowed ??= []).push(view);
        args[index] = view;
      } else {
        const codec = signature.parameters[index]?.codec ?? signature.rest;
        args[index] = codec
          ? codec.read(cell, registry)
          : reject(`one of ${index}`, `number ${index + 1}`);
      }
    }
    const result = callback(...args);
    subject = "the result";
    if (signature.result !== none)
      signature.result.write(result, frame + RESULT, new Encoding(registry));
  } catch (thrown) {
    putError(frame + RESULT, Mismatch.is(thrown) ? thrown.toError("A callback", subject) : thrown);
    words[frame + RESULT] = Tag.Raised;
  } finally {
    borrowed?.forEach((view) => view.dispose());
  }
}

function runnerOf(callback: Call, signature: Signature, registry: ClassRegistry): RunCallback {
  const scope = currentScope();
  const signals = currentSignals();
  return () => {
    const frame = word(CALLBACK_FRAME);
    if (!word(frame + IS_POSTED)) return runCallback(callback, signature, registry, frame);
    // A call from another thread arrives through the event loop, outside every scope.
    runInScope(scope, () =>
      runWithSignals(signals, () => runCallback(callback, signature, registry, frame)),
    );
  };
}

export function callable(describe: () => Signature): Codec {
  const putTrampoline = (
    value: unknown,
    cell: number,
    frame: number,
    registry: ClassRegistry,
  ): boolean =>
    isFunction(value) &&
    !targetOf(value) &&
    useTrampoline(cell, runnerOf(value, describe(), registry), frame);
  return {
    ...reader("a function", [Tag.Function], (cell, registry) =>
      ownedFunction("a native function", describe(), retain(cell), registry),
    ),
    family: "function",
    write(value, cell, call) {
      if (!isFunction(value)) rejectValue(this.name, value);
      const target = targetOf(value);
      if (!target)
        return putCallback(cell, runnerOf(value, describe(), call.registry), call.blockingFrame);
      if (target.handle.isReleased) rejectDisposed("a live function");
      if (target.owner) (call.owners ??= []).push(target.owner);
      target.handle.put(cell);
    },
    inlineWrite(value, offset, code) {
      code.takesCallback = true;
      const operands = [value, code.at(offset), "top", code.use(code.registry)];
      return giveUpIf(`!${code.callOf(putTrampoline, ...operands)}`);
    },
  };
}
