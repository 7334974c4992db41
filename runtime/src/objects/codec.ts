import { type ClassRegistry, type Codec, giveUpIf, rejectCell } from "../call/codec.js";
import { anyObject } from "../call/codecs/any.js";
import { checkNotHeld, isHeld } from "../call/held.js";
import { reject, rejectDisposed, rejectValue } from "../core/errors.js";
import { RESULT, Tag, tagAt } from "../core/frame.js";
import { handleOf } from "../core/handle-owner.js";
import { adopt, retain } from "../core/handle.js";
import { memo } from "../core/memo.js";
import { lineageOf } from "./lineage.js";

const FIRST_DYNAMIC_TAG = 128;

function instanceOf(typeKey: string): Codec {
  const name = `an instance of ${typeKey}`;
  const isContainer = typeKey === "ffi.List" || typeKey === "ffi.Dict";
  /** By type index. Specialised calls read it, and leave an index they have not met to `isA`. */
  const verdicts = new Map<number, boolean>();
  const isA = (tag: Tag): boolean => {
    let verdict = verdicts.get(tag);
    if (verdict === undefined) {
      verdict = tag >= Tag.Object && lineageOf(tag).includes(typeKey);
      verdicts.set(tag, verdict);
    }
    return verdict;
  };
  const take = (cell: number, registry: ClassRegistry): unknown => registry.wrap(adopt(cell));
  return {
    name,
    write(value, cell, call) {
      const handle = handleOf(value);
      if (!isA(handle.tag)) {
        if (handle.tag === Tag.None) rejectValue(name, value);
        reject(name, `an instance of ${lineageOf(handle.tag)[0]}`);
      }
      if (handle.isReleased) rejectDisposed(`a live ${typeKey}`);
      if (isContainer && call.blockingFrame !== undefined) checkNotHeld(handle);
      handle.put(cell);
    },
    matches: (cell) => isA(tagAt(cell)),
    read: (cell, registry) =>
      isA(tagAt(cell)) ? registry.wrap(retain(cell)) : rejectCell(name, cell),
    inlineWrite: (value, offset, code) =>
      `const handle = ${code.callOf(handleOf, value)};` +
      giveUpIf(`!handle.probe.length || !${code.use(verdicts)}.get(handle.tag)`) +
      (isContainer ? giveUpIf(code.callOf(isHeld, "handle")) : "") +
      code.put(offset, Tag.None, "handle.low", "handle.high") +
      `${code.word(offset)} = handle.tag`,
    inlineRead: (code) =>
      `if (tag >= ${FIRST_DYNAMIC_TAG} && ${code.use(verdicts)}.get(tag)) ` +
      `return ${code.callOf(take, code.at(RESULT), code.use(code.registry))};`,
  };
}

export const reflected = memo(instanceOf);

export function object(typeKey: string): Codec {
  return typeKey === "ffi.Object" ? anyObject : reflected(typeKey);
}
