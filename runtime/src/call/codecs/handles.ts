// Native objects with no wrapper, for the runtime's own calls.
import { native } from "../../core/addon.js";
import { rejectDisposed } from "../../core/errors.js";
import { RESULT, Tag, tagAt } from "../../core/frame.js";
import { adopt, adoptPermanently, type Handle, retain } from "../../core/handle.js";
import { type Codec, rejectCell } from "../codec.js";

function bareHandle(keep: (cell: number) => Handle): Codec {
  const name = "a live native object";
  return {
    name,
    write(value, cell) {
      if ((value as Handle).isReleased) rejectDisposed(name);
      (value as Handle).put(cell);
    },
    matches: (cell) => tagAt(cell) >= Tag.Object,
    read(cell) {
      if (tagAt(cell) === Tag.None) return undefined;
      return this.matches(cell) ? keep(cell) : rejectCell(name, cell);
    },
  };
}

/** A `Handle`, or undefined for null. */
export const handle: Codec = {
  ...bareHandle(retain),
  inlineRead: (code) => `if (tag >= ${Tag.Object}) return ${code.callOf(adopt, code.at(RESULT))};`,
};

/** As `handle`, for the functions and libraries that are never released. */
export const permanentHandle = bareHandle((cell) => {
  native.retain(cell);
  return adoptPermanently(cell);
});
