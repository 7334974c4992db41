// The constructor that TVM-FFI generates from a class's fields.
import type { Binding } from "../call/binding.js";
import { fn, type Signature, signatureOf } from "../call/codec.js";
import { any } from "../call/codecs/any.js";
import { handle, permanentHandle } from "../call/codecs/handles.js";
import { string } from "../call/codecs/text.js";
import type { Call } from "../call/specialize.js";
import { isRecord } from "../core/guards.js";
import { bindCore } from "./builtins.js";
import { sharedRegistry } from "./class-registry.js";
import type { FieldConstructor, FieldDescription } from "./description.js";

/** The object after which TVM-FFI reads names and values. */
let marker: unknown;

/** Whether the last argument holds fields by name, rather than being one field's value. */
function endsInKeywords(
  args: unknown[],
  positional: readonly FieldDescription[],
  all: FieldDescription[],
): boolean {
  const last = args.at(-1);
  if (!isRecord(last)) return false;
  const field = positional[args.length - 1];
  const couldBeValue = field?.codec.family === "map" || field?.codec === any;
  const keys = Object.keys(last);
  return (
    !couldBeValue || (keys.length > 0 && keys.every((key) => all.some(({ as }) => as === key)))
  );
}

function valuesByField(
  label: string,
  { positional = [], keyword = [] }: FieldConstructor,
  args: unknown[],
): [FieldDescription, unknown][] {
  const all = [...positional, ...keyword];
  const hasKeywords = endsInKeywords(args, positional, all);
  const ordered = hasKeywords ? args.slice(0, -1) : args;
  if (ordered.slice(positional.length).some((value) => value !== undefined)) {
    throw new TypeError(
      `${label} takes at most ${positional.length} positional arguments, got ${ordered.length}`,
    );
  }
  const values = new Map(positional.map((field, index) => [field, ordered[index]]));
  for (const [key, value] of hasKeywords ? Object.entries(args.at(-1) as object) : []) {
    const field = all.find(({ as }) => as === key);
    if (!field) throw new TypeError(`${label} has no field ${key}`);
    if (values.get(field) !== undefined) throw new TypeError(`${label}: ${key} is given twice`);
    values.set(field, value);
  }
  return all
    .filter((field) => !field.optional || values.get(field) !== undefined)
    .map((field) => [field, values.get(field)]);
}

/** Passes every field by name, so that leaving one out does not shift the rest. */
export function fieldConstructor(
  label: string,
  fields: FieldConstructor,
  bind: (signature: Signature) => Binding,
): Call {
  const byFieldsGiven = new Map<string, Binding>();
  return (...args) => {
    const values = valuesByField(label, fields, args);
    const key = JSON.stringify(values.map(([field]) => field.name));
    let binding = byFieldsGiven.get(key);
    if (!binding) {
      const named = values.flatMap(([{ as, codec }]) => [
        { name: "name", codec: string },
        { name: as, codec },
      ]);
      binding = bind(signatureOf([{ name: "marker", codec: handle }, ...named], handle));
      byFieldsGiven.set(key, binding);
    }
    marker ??= bindCore("ffi.GetKwargsObject", label, sharedRegistry, () =>
      fn({}, permanentHandle),
    ).call();
    return binding.call(marker, ...values.flatMap(([field, value]) => [field.name, value]));
  };
}
