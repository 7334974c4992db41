import { reject, rejectDisposed, rejectValue } from "../../core/errors.js";
import { Tag } from "../../core/frame.js";
import { isMap, isRecord } from "../../core/guards.js";
import { handleOf } from "../../core/handle-owner.js";
import type { Handle } from "../../core/handle.js";
import { builtinBinder } from "../builtins.js";
import { type Codec, type Encoding, reader } from "../codec.js";
import { checkNotHeld, isHeld } from "../held.js";
import { countElements, type Layout, readElements, writeElements } from "./chunks.js";
import { inlineArray, inlineTuple } from "./inline-containers.js";
import { int64Number } from "./integers.js";

const firstDevice = builtinBinder()<(container: Handle) => number>("firstDevice");

const indexPath = (index: number): string => `[${index}]`;

/** Passes a live List or Dict as itself. Its tensors count in the choice of a stream too. */
function putLive(tag: Tag, value: unknown, codec: Codec, cell: number, call: Encoding): boolean {
  const handle = handleOf(value);
  if (handle.tag !== tag) return false;
  if (handle.isReleased) rejectDisposed(codec.name);
  if (call.blockingFrame !== undefined) checkNotHeld(handle);
  handle.put(cell);
  if (codec.holdsTensors && call.device === 0) {
    // One that a pending call holds cannot be read, so it keeps the device that it had.
    if (!isHeld(handle)) handle.device = firstDevice(handle);
    call.device = handle.device;
  }
  return true;
}

function sequence(tag: Tag, parts: Codec[], layout: Layout, length?: number): Codec {
  const name = length === undefined ? "an array" : `an array of ${length}`;
  return {
    ...reader(name, [Tag.Array, Tag.List, Tag.Shape], (cell, registry) => {
      const elements = readElements(layout, cell, registry);
      return length === undefined || elements.length === length
        ? elements
        : rejectValue(name, elements);
    }),
    parts,
    holdsTensors: parts.some((part) => part.holdsTensors),
    write(value, cell, call) {
      if (!Array.isArray(value)) {
        if (!putLive(Tag.List, value, this, cell, call)) rejectValue(name, value);
        return;
      }
      const count = value.length;
      if (length !== undefined && count !== length) rejectValue(name, value);
      writeElements(tag, layout, value, count, cell, call);
    },
  };
}

export function uniform(tag: Tag, element: Codec, length?: number): Codec {
  const layout = { codecAt: () => element, pathAt: indexPath };
  // A List parameter is usually given a live one.
  const inline = length === undefined && tag !== Tag.List ? inlineArray(tag, element) : {};
  return { ...sequence(tag, [element], layout, length), ...inline, family: "array" };
}

export function array(element: Codec, length?: number): Codec {
  return uniform(Tag.Array, element, length);
}

export const shape = uniform(Tag.Shape, int64Number);

export function tuple(...elements: Codec[]): Codec {
  const codecAt = (index: number): Codec =>
    elements[index] ?? reject(`an array of ${elements.length}`, "a longer one");
  return {
    ...sequence(Tag.Array, elements, { codecAt, pathAt: indexPath }, elements.length),
    ...inlineTuple(elements),
    family: "tuple",
  };
}

function keyPath(index: number, flat: ArrayLike<unknown>): string {
  if (index % 2 === 0) return "'s key";
  const key = flat[index - 1];
  if (typeof key === "string") return `[${JSON.stringify(key)}]`;
  return typeof key === "number" || typeof key === "bigint" ? `[${key}]` : "[…]";
}

export function mapping(tag: Tag, key: Codec, value: Codec): Codec {
  const layout: Layout = { codecAt: (index) => (index % 2 === 0 ? key : value), pathAt: keyPath };
  const name = "a Map or a plain object";
  return {
    ...reader(name, [Tag.Map, Tag.Dict], (cell, registry) => {
      const flat = readElements(layout, cell, registry);
      const entries = new Map<unknown, unknown>();
      for (let index = 0; index < flat.length; index += 2)
        entries.set(flat[index], flat[index + 1]);
      return entries;
    }),
    family: "map",
    parts: [key, value],
    holdsTensors: [key, value].some((part) => part.holdsTensors),
    write(given, cell, call) {
      if (putLive(Tag.Dict, given, this, cell, call)) return;
      const entries = isMap(given)
        ? given
        : isRecord(given)
          ? Object.entries(given)
          : rejectValue(name, given);
      const flat: unknown[] = [];
      for (const [entryKey, entryValue] of entries) {
        // A subclass's iterator need not end.
        countElements(call, 1);
        flat.push(entryKey, entryValue);
      }
      writeElements(tag, layout, flat, flat.length, cell, call);
    },
  };
}

export function map(key: Codec, value: Codec): Codec {
  return mapping(Tag.Map, key, value);
}
