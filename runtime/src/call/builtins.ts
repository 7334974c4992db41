// The addon's services. Each states its signature beside its C++ body; each layer binds its own.
import { native, openTvmFfi } from "../core/addon.js";
import { TOP, word } from "../core/frame.js";
import { adoptPermanently, type Handle } from "../core/handle.js";
import { memo } from "../core/memo.js";
import { Binding, functionOf, generalFunction } from "./binding.js";
import { type ClassRegistry, type Codec, passive, type Signature, signatureOf } from "./codec.js";
import { handle, permanentHandle } from "./codecs/handles.js";
import { int32, int64 } from "./codecs/integers.js";
import { bool, device, dtype, float, none, pointer } from "./codecs/scalars.js";
import { string } from "./codecs/text.js";
import type { AnyFunction, WithAsync } from "./function-types.js";

type Types = Readonly<Record<string, Codec>>;

const BASIC_TYPES: Types = {
  ...{ void: none, bool, int32, int64, float64: float, string },
  ...{ dtype, device, pointer, handle, permanentHandle },
};

/** Leaves a native object as its handle. */
const NO_CLASSES: ClassRegistry = { integersAsNumbers: false, wrap: (object) => object };

const SIGNATURES = native.builtinSignatures();

export const builtinHandle = memo((name: string): Handle => {
  openTvmFfi();
  native.createBuiltin(word(TOP), name);
  return adoptPermanently(word(TOP));
});

/** Reads "name: type, type): type". A parameter without a type is named after it. */
function parseSignature(text: string, types: Types): Signature {
  const [list = "", result = ""] = text.split("): ");
  const codecOf = (type: string): Codec => {
    const codec = types[type] ?? BASIC_TYPES[type];
    if (!codec) throw new Error(`A builtin's signature has the unknown type ${type}.`);
    return codec;
  };
  const parameters = (list ? list.split(", ") : []).map((parameter) => {
    const [name = "", type = name] = parameter.split(": ");
    return { name, codec: codecOf(type) };
  });
  return passive(signatureOf(parameters, codecOf(result)));
}

/**
 * `label` is what the user called, for error messages. The default is the signature's own. A `hot`
 * builtin gets a specialised wrapper, which takes time to compile at its first call.
 */
type BindBuiltin = <F extends AnyFunction>(
  name: string,
  label?: string,
  options?: { hot?: boolean },
) => WithAsync<F>;

/** Binds builtins whose signatures name the basic types and these further ones. */
export function builtinBinder(types: Types = {}, registry = NO_CLASSES): BindBuiltin {
  return <F extends AnyFunction>(name: string, label?: string, { hot = false } = {}) => {
    const [ownLabel = "", signature = ""] = SIGNATURES[name]?.split("(") ?? [];
    const describe = (): Signature => parseSignature(signature, types);
    const binding = new Binding(label ?? ownLabel, registry, describe, () => builtinHandle(name));
    return (hot ? functionOf : generalFunction)(binding) as unknown as WithAsync<F>;
  };
}
