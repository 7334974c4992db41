// Native objects as plain data, for deep equality and for JSON.
import { targetOf } from "../call/binding.js";
import { builtinBinder } from "../call/builtins.js";
import { any } from "../call/codecs/any.js";
import { isHeld } from "../call/held.js";
import { CONTENTS, disposed } from "../core/contents.js";
import { Tag } from "../core/frame.js";
import { isMap, isUint8Array } from "../core/guards.js";
import { handleOf, HandleOwner } from "../core/handle-owner.js";
import type { Handle } from "../core/handle.js";
import { lineageOf } from "./lineage.js";

/** `members` is 0 if the object has room for more than its fields and their padding. */
type ReflectedFields = [
  members: number,
  hasPadding: boolean,
  fields: [name: string, value: unknown][],
];

/** By type key, from the SDKs. Only this can show that no unreflected member lies in the padding. */
export const dataMemberCounts = new Map<string, number>();

// Bare wrappers will do, as no SDK need know an object's class for its fields to be read.
const wrap = (handle: Handle): object => Reflect.construct(HandleOwner, [handle]) as HandleOwner;
const bind = builtinBinder({ any }, { integersAsNumbers: false, wrap });
const readFields = bind<(object: Handle) => ReflectedFields>("objectFields");

function isNativeObject(value: unknown): value is HandleOwner {
  return handleOf(value).tag !== Tag.None;
}

/** A List's elements or a Dict's entries. Undefined for any other object. */
function elementsOf(object: HandleOwner): unknown[] | Map<unknown, unknown> | undefined {
  const { tag } = handleOf(object);
  if (tag === Tag.List) return [...(object as unknown as Iterable<unknown>)];
  return tag === Tag.Dict ? new Map(object as unknown as Iterable<[unknown, unknown]>) : undefined;
}

/** The names of an object's fields in its SDK, which are getters on its prototypes. */
export function fieldNamesOf(object: object): string[] {
  const names: string[] = [];
  for (const name in object) if (name !== CONTENTS) names.push(name);
  return names;
}

/**
 * Each read gives a new wrapper, so a comparison could not see a cycle. Hence the whole graph is
 * read at once. An object that has state beyond its fields is told apart by its address.
 */
export function snapshotOf(root: HandleOwner): unknown {
  if (handleOf(root).isReleased) return disposed();
  const seen = new Map<bigint, object>();
  const visitObject = (object: HandleOwner): object => {
    const { address, tag } = handleOf(object);
    const known = seen.get(address);
    if (known) return known;
    const [typeKey] = lineageOf(tag);
    const snapshot: Record<string, unknown> = { typeKey };
    seen.set(address, snapshot);
    const elements = elementsOf(object);
    if (elements) return Object.assign(snapshot, { elements: visit(elements) });
    const [members, hasPadding, fields] = readFields(handleOf(object));
    const isWhole = members > 0 && (!hasPadding || members === dataMemberCounts.get(typeKey));
    snapshot["fields"] = Object.fromEntries(fields.map(([name, value]) => [name, visit(value)]));
    return isWhole ? snapshot : Object.assign(snapshot, { address });
  };
  const visit = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(visit);
    if (isMap(value)) return new Map([...value].map(([key, each]) => [visit(key), visit(each)]));
    const handle = typeof value === "function" ? targetOf(value)?.handle : handleOf(value);
    if (!handle || handle.tag === Tag.None) return value;
    const snapshot = isNativeObject(value) ? visitObject(value) : { function: handle.address };
    // The wrapper was made for this walk alone.
    handle.release();
    return snapshot;
  };
  return visitObject(root);
}

/** An object's fields, a List's elements or a Dict's entries, in values that JSON can hold. */
export function jsonOf(root: HandleOwner): unknown {
  const ancestors = new Set<bigint>();
  const visitObject = (object: HandleOwner): unknown => {
    const { address, isReleased } = handleOf(object);
    // No error, since test runners use JSON to show the values of a failed comparison.
    if (ancestors.has(address)) return "[Circular]";
    if (isReleased || isHeld(handleOf(object))) return String(object);
    const read = (name: string): [string, unknown] => [name, Reflect.get(object, name)];
    const names = fieldNamesOf(object);
    const data = elementsOf(object) ?? (names.length > 0 ? new Map(names.map(read)) : undefined);
    ancestors.add(address);
    const json = data ? visit(data) : String(object);
    ancestors.delete(address);
    return json;
  };
  const visit = (value: unknown): unknown => {
    if (typeof value === "bigint")
      return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (typeof value === "function") return `[Function: ${value.name}]`;
    if (value instanceof Error) return String(value);
    if (Array.isArray(value) || isUint8Array(value)) return [...value].map(visit);
    if (!isMap(value)) return isNativeObject(value) ? visitObject(value) : value;
    const entries = [...value].map(([key, each]): [unknown, unknown] => [visit(key), visit(each)]);
    const hasNames = [...value.keys()].every((key) => typeof key === "string");
    return hasNames ? Object.fromEntries(entries as [string, unknown][]) : entries;
  };
  return visitObject(root);
}
