import { parseMetadata, type Schema } from "@ffi-gen/runtime/internal";
import type { Callable } from "../../model/model.js";
import { partsOf, type FfiType } from "../../model/types.js";
import { typeOfSchema } from "./schema-types.js";

/** The outcome for one thing that both sides have. */
export interface Verdict {
  /** `untyped`: both sides say that it takes and returns anything. */
  status: "agrees" | "untyped" | "unchecked" | "differs";
  detail?: string;
}

export type IsClass = (typeKey: string) => boolean;

/** The leading parameter and the result that the model leaves out or knows better. */
type CallableRole = "function" | "method" | "constructor";

const AGREES: Verdict = { status: "agrees" };

function differs(aspect: string, inSources: string, inLibrary: string): Verdict {
  const detail = `${aspect} is ${inSources} in the sources, but ${inLibrary} in the library`;
  return { status: "differs", detail };
}

export function compareValues<T extends string | number | boolean>(
  aspect: string,
  inSources: T,
  inLibrary: T,
): Verdict {
  return inSources === inLibrary ? AGREES : differs(aspect, String(inSources), String(inLibrary));
}

/** The worst of several verdicts, with every detail of that rank. */
export function combine(verdicts: Verdict[]): Verdict {
  for (const status of ["differs", "unchecked", "untyped"] as const) {
    const found = verdicts.filter((verdict) => verdict.status === status);
    const detail = found.flatMap((verdict) => verdict.detail ?? []).join("; ");
    if (found.length > 0) return { status, ...(detail && { detail }) };
  }
  return AGREES;
}

export function compareField(type: FfiType, metadataText: string, isClass: IsClass): Verdict {
  const metadata = parseMetadata(metadataText);
  if (!metadata.schema) return { status: "unchecked", detail: metadata.problem };
  return compareType("the type", type, metadata.schema, isClass);
}

export function compareCallable(
  { signature }: Callable,
  metadataText: string,
  role: CallableRole,
  isClass: IsClass,
): Verdict {
  const metadata = parseMetadata(metadataText);
  if (!metadata.schema) return { status: "unchecked", detail: metadata.problem };
  if (metadata.schema.type !== "ffi.Function") {
    return { status: "unchecked", detail: "its metadata describes no function" };
  }
  const [result, ...listed] = metadata.schema.args ?? [];
  if (signature === "packed") {
    return result ? differs("the signature", "untyped", "typed") : { status: "untyped" };
  }
  if (!result) return differs("the signature", "typed", "untyped");

  const parameters = role === "method" ? listed.slice(1) : listed;
  const arity = compareValues(
    "the number of parameters",
    signature.parameters.length,
    parameters.length,
  );
  if (arity !== AGREES) return arity;
  const verdicts = signature.parameters.flatMap(({ name, type }, index) => {
    const schema = parameters[index];
    const aspect = `parameter ${index + 1}${name ? ` (${name})` : ""}`;
    return schema ? [compareType(aspect, type, schema, isClass)] : [];
  });
  // The schema of a constructor says only that it returns an object.
  if (role !== "constructor") {
    verdicts.push(compareType("the result", signature.result, result, isClass));
  }
  return combine(verdicts);
}

function compareType(aspect: string, type: FfiType, schema: Schema, isClass: IsClass): Verdict {
  const { type: listed, unknown } = typeOfSchema(schema, isClass);
  if (unknown.length > 0) {
    return { status: "unchecked", detail: `${aspect} has the unknown type ${unknown.join(", ")}` };
  }
  return fits(type, listed) ? AGREES : differs(aspect, spell(type), spell(listed));
}

function fits(type: FfiType, listed: FfiType): boolean {
  // `ObjectPtr<T>` records itself as an Optional, where a nullable reference records nothing.
  if (type.kind === "object" && type.nullable && listed.kind === "optional") {
    return fits(type, listed.value);
  }
  const [ours, theirs] = [erase(type), erase(listed)];
  return (
    ours.head === theirs.head &&
    ours.parts.length === theirs.parts.length &&
    ours.parts.every((part, index) => {
      const other = theirs.parts[index];
      return other !== undefined && fits(part, other);
    })
  );
}

function spell(type: FfiType): string {
  const { head, parts } = erase(type);
  return parts.length === 0 ? head : `${head}<${parts.map(spell).join(", ")}>`;
}

/** As much of a type as a schema records. */
function erase(type: FfiType): { head: string; parts: FfiType[] } {
  const named = (head: string, ...parts: FfiType[]) => ({ head, parts });
  switch (type.kind) {
    case "int":
      return named(type.unbounded ? "BigInt" : "int");
    case "enum":
      return named("int");
    case "stream":
      return named(type.carrier);
    case "string":
      return named(type.raw ? "const char*" : "string");
    case "bytes":
      return named(type.raw ? "TVMFFIByteArray*" : "bytes");
    case "tensor":
      return named(type.view ? "tensor view" : "tensor");
    case "object":
      return named(`class ${type.typeKey}`);
    case "array":
      return named(type.length === undefined ? "array" : `array[${type.length}]`, type.element);
    default:
      return named(type.kind, ...partsOf(type));
  }
}
