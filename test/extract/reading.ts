import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { openClang, type ParseOptions } from "../../generator/frontend/cpp/clang/index.js";
import {
  extractUnit,
  type ExtractOptions,
} from "../../generator/frontend/cpp/extract/extract-unit.js";
import { linkUnits } from "../../generator/frontend/cpp/extract/link.js";
import type { Callable } from "../../generator/model/model.js";
import type { FfiType } from "../../generator/model/types.js";
import { findLibclang, planReading } from "../../generator/toolchain/index.js";
import { temporaryFolder } from "../support/folders.js";
import { tvmFfiRoot } from "../support/paths.js";

export const FIXTURES = fileURLToPath(new URL("fixtures", import.meta.url));
export const clang = openClang(findLibclang().library);
/** As the macro of that name in fixtures/shapes.h. */
export const RECENT_RELEASE = existsSync(
  join(tvmFfiRoot(), "include/tvm/ffi/reflection/enum_def.h"),
);

function argumentsFor(file: string) {
  const flags = ["-isystem", join(FIXTURES, "system")];
  const options = { includeDirectories: [FIXTURES], defines: [], flags };
  return planReading([file], options).units[0]!.arguments;
}

/** The facts of a file, by default one of fixtures/. */
export function extract(
  name: string,
  options: ParseOptions = {},
  extractOptions: ExtractOptions = {},
) {
  const file = resolve(FIXTURES, name);
  const unit = clang.parse(file, argumentsFor(file), options);
  try {
    return extractUnit(unit, extractOptions);
  } finally {
    unit.dispose();
  }
}

/** Precompiles shapes.h, and gives a function that reads and links a few lines a file. */
export function snippetReader() {
  const precompiledHeader = join(temporaryFolder(), "shapes.pch");
  const name = "snippet.cc";
  const flags = [...argumentsFor(join(FIXTURES, name)), "-x", "c++-header"];
  const header = clang.parse(join(FIXTURES, "shapes.h"), flags, { forSerialization: true });
  if (!header.save(precompiledHeader)) throw new Error("shapes.h did not precompile");
  header.dispose();
  return (...sources: (string | Uint8Array)[]) =>
    linkUnits(
      sources.map((source, index) => {
        const file = index === 0 ? name : `${index}-${name}`;
        return extract(file, { precompiledHeader, unsaved: { [join(FIXTURES, file)]: source } });
      }),
    );
}

/** A type on one line, such as `map<string, optional<i32>>`. */
export function showType(type: FfiType): string {
  const generic = (...parts: FfiType[]) => `${type.kind}<${parts.map(showType).join(", ")}>`;
  if (type.kind === "int") return `${type.signed ? "i" : "u"}${type.bits}`;
  if (type.kind === "float") return `f${type.bits}`;
  if (type.kind === "enum") return `enum ${type.name}`;
  if (type.kind === "stream") return `stream ${type.carrier}`;
  if (type.kind === "object") {
    const own = `${type.typeKey}${type.nullable ? "?" : ""}`;
    return [own, ...(type.accepts ?? []).map(showType)].join(" or ");
  }
  if ("raw" in type && type.raw) return `raw ${type.kind}`;
  if ("view" in type && type.view) return "view";
  if ("key" in type) return generic(type.key, type.value);
  if ("value" in type) return generic(type.value);
  if ("element" in type)
    return generic(type.element) + ("length" in type ? `[${type.length}]` : "");
  if ("elements" in type) return generic(...type.elements);
  if ("options" in type) return generic(...type.options);
  if (type.kind !== "function" || !type.signature) return type.kind;
  return `(${type.signature.parameters.map(showType).join(", ")}) => ${showType(type.signature.result)}`;
}

export function show({ signature }: Callable) {
  if (signature === "packed") return signature;
  const parameters = signature.parameters.map(
    ({ name, type }) => (name ? `${name}: ` : "") + showType(type),
  );
  return `(${parameters.join(", ")}) => ${showType(signature.result)}`;
}

export function parametersOf({ signature }: Callable) {
  if (signature === "packed") throw new Error("A packed function has no parameters");
  return signature.parameters;
}

/** The one item of a list with that name or type key. */
export function named<T extends { name: string } | { typeKey: string }>(items: T[], name: string) {
  const found = items.filter((item) => ("name" in item ? item.name : item.typeKey) === name);
  if (found.length !== 1) throw new Error(`${found.length} items are called ${name}`);
  return found[0]!;
}
