// Compares an SDK's signature with the one that the library recorded when it was compiled. Only
// a certain difference counts: a type with conversions of its own can have any schema.
import type { Codec, Signature } from "../call/codec.js";
import { none } from "../call/codecs/scalars.js";
import { parseMetadata, type Schema } from "./metadata.js";

const FAMILIES = Object.entries({
  int: ["int", "bool"],
  float: ["float"],
  string: ["ffi.String", "std::string", "const char*"],
  tensor: ["ffi.Tensor", "DLTensor*"],
  function: ["ffi.Function", "std::function"],
  array: ["ffi.Array", "ffi.List", "std::vector"],
  tuple: ["Tuple", "std::tuple"],
  map: ["ffi.Map", "ffi.Dict", "std::map", "std::unordered_map"],
});

function familyOf({ type }: Schema): string | undefined {
  return FAMILIES.find(([, names]) => names.includes(type))?.[0];
}

function spell({ type, args }: Schema): string {
  return args ? `${type}<${args.map(spell).join(", ")}>` : type;
}

function differs(codec: Codec, schema: Schema | undefined): boolean {
  if (!schema) return false;
  if (schema.type === "Optional" || schema.type === "std::optional")
    return differs(codec, schema.args?.[0]);
  const family = familyOf(schema);
  if (!family || !codec.family) return false;
  if (family === codec.family)
    return codec.parts?.some((part, index) => differs(part, schema.args?.[index])) ?? false;
  // A tuple is an array to TVM-FFI, and a config may well say so.
  return ![family, codec.family].every((name) => name === "array" || name === "tuple");
}

/** Says how the library's function differs from the SDK's, if it certainly does. */
export function findMismatch(
  { parameters, rest, result }: Signature,
  metadata: string,
): string | undefined {
  const [theirResult, ...theirs] = parseMetadata(metadata).schema?.args ?? [];
  if (rest || !theirResult) return undefined;
  if (theirs.length !== parameters.length)
    return `it takes ${theirs.length} arguments, not ${parameters.length}`;
  for (const [index, { name, codec }] of parameters.entries()) {
    const schema = theirs[index] as Schema;
    if (differs(codec, schema))
      return `its parameter ${name} is ${spell(schema)}, not ${codec.name}`;
  }
  const lostResult = theirResult.type === "None" && result.family !== undefined;
  const gainedResult = result === none && familyOf(theirResult);
  return lostResult || gainedResult || differs(result, theirResult)
    ? `it returns ${spell(theirResult)}, not ${result === none ? "nothing" : result.name}`
    : undefined;
}
