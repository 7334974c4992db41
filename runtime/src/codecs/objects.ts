import { type Codec, refuseCell } from "../call/codec.js";
import { refuse, refuseValue } from "../errors.js";
import { RESULT, Tag, tagAt } from "../frame.js";
import { adopt, adoptForEver, type Handle, retain } from "../handle.js";
import { native } from "../native.js";
import { lineageOf } from "../objects/lineage.js";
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
      if (handle.isReleased) refuse(`a live ${typeKey}`, "one that has been disposed of");
      handle.put(cell);
    },
    matches: (cell) => isA(tagAt(cell)),
    read: (cell, realm) => (isA(tagAt(cell)) ? realm.wrap(retain(cell)) : refuseCell(name, cell)),
    inlineWrite: (value, offset, code) =>
      `const handle = ${code.use(handleOf)}(${value});
       if (handle.probe.length === 0 || ${code.use(verdicts)}.get(handle.tag) !== true) break fast;
       ${code.put(offset, Tag.None, "handle.low", "handle.high")} ${code.word(offset)} = handle.tag;`,
    inlineRead: (code) =>
      `if (tag >= ${FIRST_DYNAMIC_TAG} && ${code.use(verdicts)}.get(tag) === true) return ${code.use(take)}(${code.at(RESULT)}, ${code.use(code.realm)});`,
  };
}

const byTypeKey = new Map<string, Codec>();

export function reflected(typeKey: string): Codec {
  let codec = byTypeKey.get(typeKey);
  if (!codec) byTypeKey.set(typeKey, (codec = instanceOf(typeKey)));
  return codec;
}

function bareHandle(keep: (cell: number) => Handle): Codec {
  const name = "a live native object";
  return {
    name,
    write(value, cell) {
      if ((value as Handle).isReleased) refuse(name, "one that has been disposed of");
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
