// Short ways to write models, for the cases that need no compiler.
import { readFileSync } from "node:fs";
import { emitSdk, type EmitOptions } from "../../generator/backend/index.js";
import type { Config } from "../../generator/config/config.js";
import type {
  Bindings,
  Callable,
  ClassModel,
  FieldModel,
  FunctionModel,
  MethodModel,
  Model,
  Parameter,
} from "../../generator/model/model.js";
import type { FfiType, IntType } from "../../generator/model/types.js";
import { applyConfig } from "../../generator/passes/index.js";
import { writeFiles } from "../support/folders.js";

export const int32: IntType = { kind: "int", bits: 32, signed: true };
export const int64: IntType = { kind: "int", bits: 64, signed: true };
export const float64: FfiType = { kind: "float", bits: 64 };
export const string: FfiType = { kind: "string", raw: false };
export const tensor: FfiType = { kind: "tensor", view: true };
export const none: FfiType = { kind: "void" };

export function object(typeKey: string, nullable = false): FfiType {
  return { kind: "object", typeKey, nullable };
}

export function optional(value: FfiType): FfiType {
  return { kind: "optional", value };
}

type Parameters = Record<string, FfiType> | Parameter[];

export function callable(parameters: Parameters = {}, result: FfiType = none): Callable {
  const list = Array.isArray(parameters)
    ? parameters
    : Object.entries(parameters).map(([name, type]) => ({ name, type }));
  return { signature: { parameters: list, result } };
}

export function fn(
  name: string,
  parameters?: Parameters,
  result?: FfiType,
  rest: Partial<FunctionModel> = {},
): FunctionModel {
  return { name, linkage: "global", ...callable(parameters, result), ...rest };
}

export function symbol(name: string, parameters?: Parameters, result?: FfiType): FunctionModel {
  return fn(name, parameters, result, { linkage: "symbol" });
}

export function method(name: string, parameters?: Parameters, result?: FfiType): MethodModel {
  return { name, static: false, ...callable(parameters, result) };
}

export function staticMethod(name: string, parameters?: Parameters, result?: FfiType): MethodModel {
  return { ...method(name, parameters, result), static: true };
}

export function field(name: string, type: FfiType, rest: Partial<FieldModel> = {}): FieldModel {
  return { name, type, writable: false, init: "positional", hasDefault: false, ...rest };
}

export function cls(typeKey: string, rest: Partial<ClassModel> = {}): ClassModel {
  const members = { fields: [], methods: [], constructors: [], entries: [] };
  const basics = { parent: "ffi.Object", reflected: true, fieldConstructor: false };
  return { typeKey, ...basics, ...members, ...rest };
}

export function modelOf(libraries: Record<string, Partial<Bindings>>): Model {
  const empty = { functions: [], classes: [], enums: [], modules: [], unbound: [] };
  return {
    version: 1,
    libraries: Object.entries(libraries).map(([name, rest]) => ({ name, ...empty, ...rest })),
  };
}

export function optionsOf(options: Partial<EmitOptions>): EmitOptions {
  const defaults = { libraryFiles: {}, naming: "preserve", int64: "bigint" } as const;
  return { outDirectory: "/project/sdk", ...defaults, ...options };
}

type Options = Partial<EmitOptions> & Pick<Config, "renames" | "threadSafe" | "modules" | "types">;

/** Applies the config's keys among `options`, and emits. */
export function emit(model: Model, options: Options = {}) {
  const { libraries } = applyConfig(model.libraries, { ...options, locate: () => undefined });
  return emitSdk({ ...model, libraries }, optionsOf(options));
}

async function emitOrThrow(model: Model, options: Options) {
  const { files, diagnostics } = await emit(model, options);
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new Error(JSON.stringify(errors, null, 2));
  return files;
}

/** The text of each emitted file, by path. An error is thrown. */
export async function emitTexts(model: Model, options: Options = {}) {
  const files = await emitOrThrow(model, options);
  const texts = files.flatMap((file) => ("text" in file ? [[file.path, file.text] as const] : []));
  return Object.fromEntries(texts);
}

/** Emits into `folder`, as the command would. */
export async function emitInto(folder: string, model: Model, options: Options = {}) {
  const files = await emitOrThrow(model, { outDirectory: folder, ...options });
  const contents = files.map((file) => [
    file.path,
    "text" in file ? file.text : readFileSync(file.copyFrom),
  ]);
  writeFiles(folder, Object.fromEntries(contents));
}
