import { builtins } from "../builtins.js";
import { type Codec, type Encoding, reader } from "../call/codec.js";
import { refuse, refuseDisposed, refuseValue } from "../errors.js";
import { Tag } from "../frame.js";
import { isMap, isObject } from "../guards.js";
import { Dict } from "../objects/dict.js";
import { List } from "../objects/list.js";
import { handleOf } from "../objects/object.js";
import { countElements, type Layout, readElements, writeElements } from "./chunks.js";
import { int64Number } from "./integers.js";

const indexPath = (index: number): string => `[${index}]`;

/** Passes a live List or Dict as itself. Its tensors count in the choice of a stream too. */
function putLive(tag: Tag, value: unknown, codec: Codec, cell: number, call: Encoding): boolean {
  const handle = handleOf(value);
  if (handle.tag !== tag) return false;
  if (handle.isReleased) refuseDisposed(codec.name);
  handle.put(cell);
  if (codec.holdsTensors && call.device === 0) call.device = builtins.firstDevice(handle);
  return true;
}

function sequence(tag: Tag, parts: Codec[], layout: Layout, length?: number): Codec {
  const name = length === undefined ? "an array" : `an array of ${length}`;
  return {
    ...reader(name, [Tag.Array, Tag.List, Tag.Shape], (cell, realm) => {
      const elements = readElements(layout, cell, realm);
      return length === undefined || elements.length === length
        ? elements
        : refuseValue(name, elements);
    }),
    parts,
    holdsTensors: parts.some((part) => part.holdsTensors),
    write(value, cell, call) {
      if (!Array.isArray(value)) {
        if (!putLive(Tag.List, value, this, cell, call)) refuseValue(name, value);
        return;
      }
      const count = value.length;
      if (length !== undefined && count !== length) refuseValue(name, value);
      writeElements(tag, layout, value, count, cell, call);
    },
  };
}

function uniform(tag: Tag, element: Codec, length?: number): Codec {
  const layout = { codecAt: () => element, pathAt: indexPath };
  return { ...sequence(tag, [element], layout, length), family: "array" };
}

export function array(element: Codec, length?: number): Codec {
  return uniform(Tag.Array, element, length);
}

export const shape = uniform(Tag.Shape, int64Number);

export function tuple(...elements: Codec[]): Codec {
  const codecAt = (index: number): Codec =>
    elements[index] ?? refuse(`an array of ${elements.length}`, "a longer one");
  return {
    ...sequence(Tag.Array, elements, { codecAt, pathAt: indexPath }, elements.length),
    family: "tuple",
  };
}

export function list(element: Codec): Codec {
  const { read } = reader("a List", [Tag.List], List.reader(element));
  return { ...uniform(Tag.List, element), read };
}

/** An object literal, from any realm. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (!isObject(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function keyPath(index: number, flat: ArrayLike<unknown>): string {
  if (index % 2 === 0) return "'s key";
  const key = flat[index - 1];
  if (typeof key === "string") return `[${JSON.stringify(key)}]`;
  return typeof key === "number" || typeof key === "bigint" ? `[${key}]` : "[…]";
}

function mapping(tag: Tag, key: Codec, value: Codec): Codec {
  const layout: Layout = { codecAt: (index) => (index % 2 === 0 ? key : value), pathAt: keyPath };
  const name = "a Map or a plain object";
  return {
    ...reader(name, [Tag.Map, Tag.Dict], (cell, realm) => {
      const flat = readElements(layout, cell, realm);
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
          : refuseValue(name, given);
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

export function dict(key: Codec, value: Codec): Codec {
  const { read } = reader("a Dict", [Tag.Dict], Dict.reader(key, value));
  return { ...mapping(Tag.Dict, key, value), read };
}
