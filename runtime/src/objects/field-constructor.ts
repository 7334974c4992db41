// The constructor that TVM-FFI generates from a class's fields.
import { bindCore, sharedRealm } from "../builtins.js";
import type { Binding } from "../call/binding.js";
import { type Parameter, type Signature, signatureOf } from "../call/codec.js";
import type { Call } from "../call/specialize.js";
import { isRecord } from "../codecs/containers.js";
import { t } from "../codecs/index.js";
import { handle } from "../codecs/objects.js";
import { describeValue } from "../errors.js";
import { adoptForEver, type Handle } from "../handle.js";
import { native } from "../native.js";
import type { FieldConstructor, FieldDescription } from "./description.js";

let keywordMarker: Handle | undefined;

/** The object after which TVM-FFI reads names and values. */
function marker(): Handle {
  const result = { ...handle, read: (cell: number) => (native.retain(cell), adoptForEver(cell)) };
  const describe = (): Signature => t.fn({}, result);
  return (keywordMarker ??= bindCore(
    "ffi.GetKwargsObject",
    "A constructor",
    sharedRealm,
    describe,
  ).call() as Handle);
}

function assign(
  label: string,
  { positional = [], keyword = [] }: FieldConstructor,
  args: unknown[],
): Map<FieldDescription, unknown> {
  const all = [...positional, ...keyword];
  const isField = (key: string): boolean => all.some((field) => field.as === key);
  const last = args.at(-1);
  // A lone object could also be the value of the first field, when that is a map.
  const firstTakesRecords = positional[0]?.codec.family === "map" || positional[0]?.codec === t.any;
  const hasKeywords =
    isRecord(last) &&
    (args.length === 1
      ? Object.keys(last).every(isField) ||
        (!firstTakesRecords && Object.keys(last).some(isField)) ||
        positional.length === 0
      : keyword.length > 0 &&
        (args.length > positional.length ||
          keyword.some((field) => Object.hasOwn(last, field.as))));
  const ordered = hasKeywords ? args.slice(0, -1) : args;
  const surplus = ordered.slice(positional.length).find((value) => value !== undefined);
  if (surplus !== undefined) {
    throw new TypeError(
      `${label} takes at most ${positional.length} positional arguments, got ${ordered.length}`,
    );
  }
  const values = new Map(
    positional.slice(0, ordered.length).map((field, index) => [field, ordered[index]]),
  );
  for (const [key, value] of hasKeywords ? Object.entries(last) : []) {
    const field = all.find((candidate) => candidate.as === key);
    if (!field)
      throw new TypeError(
        `${label} has no field ${key}; it takes ${all.map(({ as }) => as).join(", ")}`,
      );
    if (values.get(field) !== undefined) throw new TypeError(`${label}: ${key} is given twice`);
    values.set(field, value);
  }
  for (const field of all) {
    if (values.get(field) !== undefined) continue;
    if (field.optional) values.delete(field);
    else if (field.codec.optional || values.has(field)) values.set(field, undefined);
    else
      throw new TypeError(
        `${label}: parameter ${field.as} must be ${field.codec.name}, got ${describeValue(undefined)}`,
      );
  }
  return values;
}

/** Passes every field by name, so that leaving one out does not shift the rest. */
export function fieldConstructor(
  label: string,
  fields: FieldConstructor,
  bind: (signature: Signature) => Binding,
): Call {
  const byFieldsGiven = new Map<string, Binding>();
  return (...args) => {
    const values = [...assign(label, fields, args)];
    const key = JSON.stringify(values.map(([field]) => field.name));
    let binding = byFieldsGiven.get(key);
    if (!binding) {
      const named = values.flatMap(([{ as, codec }]): Parameter[] => [
        { name: "name", codec: t.string },
        { name: as, codec },
      ]);
      byFieldsGiven.set(
        key,
        (binding = bind(signatureOf([{ name: "marker", codec: handle }, ...named], handle))),
      );
    }
    return binding.call(marker(), ...values.flatMap(([field, value]) => [field.name, value]));
  };
}
