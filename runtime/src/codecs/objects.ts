import { lineageOf } from "../builtins.js";
import { type Codec, giveUpIf, refuseCell } from "../call/codec.js";
import { refuse, refuseDisposed, refuseValue } from "../errors.js";
import { RESULT, Tag, tagAt } from "../frame.js";
import { adopt, adoptForEver, type Handle, retain } from "../handle.js";
import { memo } from "../memo.js";
import { native } from "../native.js";
import { handleOf } from "../objects/object.js";
import type { Realm } from "../objects/realm.js";

const FIRST_DYNAMIC_TAG = 128;

function instanceOf(typeKey: string): Codec {
  const name = `an instance of ${typeKey}`;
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
  const take = (cell: number, realm: Realm): unknown => realm.wrap(adopt(cell));
  return {
    name,
    write(value, cell) {
      const handle = handleOf(value);
      if (!isA(handle.tag)) {
        if (handle.tag === Tag.None) refuseValue(name, value);
        refuse(name, `an instance of ${lineageOf(handle.tag)[0]}`);
      }
      if (handle.isReleased) refuseDisposed(`a live ${typeKey}`);
      handle.put(cell);
    },
    matches: (cell) => isA(tagAt(cell)),
    read: (cell, realm) => (isA(tagAt(cell)) ? realm.wrap(retain(cell)) : refuseCell(name, cell)),
    inlineWrite: (value, offset, code) =>
      `const handle = ${code.callOf(handleOf, value)};` +
      giveUpIf(`!handle.probe.length || !${code.use(verdicts)}.get(handle.tag)`) +
      code.put(offset, Tag.None, "handle.low", "handle.high") +
      `${code.word(offset)} = handle.tag`,
    inlineRead: (code) =>
      `if (tag >= ${FIRST_DYNAMIC_TAG} && ${code.use(verdicts)}.get(tag)) ` +
      `return ${code.callOf(take, code.at(RESULT), code.use(code.realm))};`,
  };
}

export const reflected = memo(instanceOf);

function bareHandle(keep: (cell: number) => Handle): Codec {
  const name = "a live native object";
  return {
    name,
    write(value, cell) {
      if ((value as Handle).isReleased) refuseDisposed(name);
      (value as Handle).put(cell);
    },
    matches: (cell) => tagAt(cell) >= Tag.Object,
    read(cell) {
      if (tagAt(cell) === Tag.None) return undefined;
      return this.matches(cell) ? keep(cell) : refuseCell(name, cell);
    },
  };
}

/** For the runtime's own calls: a `Handle` with no wrapper, or undefined for null. */
export const handle = bareHandle(retain);

/** As `handle`, for the functions and libraries that are kept for good. */
export const permanentHandle = bareHandle((cell) => {
  native.retain(cell);
  return adoptForEver(cell);
});
