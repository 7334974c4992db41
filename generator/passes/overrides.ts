import { ContractError, stateContract } from "../model/stated-contracts.js";
import type { Diagnostic } from "../model/diagnostic.js";
import type { Callable, FieldModel, LibraryModel, Parameter } from "../model/model.js";
import type { FfiType } from "../model/types.js";
import type { SignatureOverride, StatedContract } from "../config/config.js";
import type { Project } from "../config/project.js";
import { memberNames, matches, registeredNames, select } from "./selection.js";
import { didYouMean } from "../support/suggestion.js";
import { formatType, parseType, TypeNotationError } from "./type-notation.js";

type Keys = string[];
type Settings = Pick<Project, "include" | "exclude" | "renames" | "types" | "contracts" | "locate">;

/** Applies the config's types, contracts and selection, and reports each that fits nothing. */
export function applyConfig(
  found: LibraryModel[],
  settings: Settings,
): { libraries: LibraryModel[]; diagnostics: Diagnostic[] } {
  const edits = Object.keys({ ...settings.types, ...settings.contracts }).length > 0;
  const libraries = edits ? structuredClone(found) : found;
  const editor = new ModelEditor(libraries, settings);
  for (const [name, override] of Object.entries(settings.types ?? {}))
    editor.overrideTypes(name, override);
  for (const [name, contracts] of Object.entries(settings.contracts ?? {}))
    editor.stateContracts(name, contracts);

  const names = libraries.flatMap(registeredNames);
  const withMembers = [...names, ...libraries.flatMap(memberNames)];
  for (const [key, known] of [
    ["include", names],
    ["exclude", withMembers],
  ] as const) {
    for (const pattern of settings[key] ?? []) {
      if (!known.some((name) => matches(pattern, name))) editor.unmatched([key, pattern], known);
    }
  }
  const scoped = libraries.flatMap((library) =>
    library.functions.map(({ name }) => `${library.name}.${name}`),
  );
  const renamable = new Set([...withMembers, ...scoped]);
  for (const name of Object.keys(settings.renames ?? {})) {
    if (!renamable.has(name)) editor.unmatched(["renames", name], renamable);
  }
  return {
    libraries: libraries.map((library) => select(library, settings)),
    diagnostics: editor.diagnostics,
  };
}

class ModelEditor {
  readonly diagnostics: Diagnostic[] = [];
  /** Overloads, and symbols that several libraries export, share a name. */
  private readonly callables = new Map<string, Callable[]>();
  private readonly fields = new Map<string, FieldModel[]>();
  private readonly namedTypes = new Map<string, FfiType>();
  private readonly settings: Settings;

  constructor(libraries: LibraryModel[], settings: Settings) {
    this.settings = settings;
    this.namedTypes.set("ffi.Object", { kind: "object", typeKey: "ffi.Object", nullable: false });
    for (const { functions, classes, enums, modules } of libraries) {
      for (const model of functions) append(this.callables, model.name, model);
      for (const { kind, functions: entries } of modules) {
        for (const entry of entries) append(this.callables, `${kind}.${entry.name}`, entry);
      }
      for (const { typeKey, methods, fields } of classes) {
        this.namedTypes.set(typeKey, { kind: "object", typeKey, nullable: false });
        for (const method of methods) append(this.callables, `${typeKey}.${method.name}`, method);
        for (const field of fields) append(this.fields, `${typeKey}.${field.name}`, field);
      }
      for (const { name, underlying } of enums) {
        this.namedTypes.set(name, { kind: "enum", name, underlying });
      }
    }
  }

  overrideTypes(name: string, override: string | SignatureOverride): void {
    const keys = ["types", name];
    const [fields, callables] = [this.fields.get(name), this.callables.get(name)];
    if (typeof override === "string" && fields) {
      for (const field of fields) field.type = this.parse(keys, override, field.type);
    } else if (typeof override !== "string" && callables) {
      this.overrideSignatures(keys, callables, override);
    } else if (fields ?? callables) {
      const wanted = fields ? "a type, in a string" : "{ parameters, result }";
      this.fault(keys, `${name} is a ${fields ? "field" : "function"}`, `Give it ${wanted}.`);
    } else {
      this.unmatched(keys, [...this.callables.keys(), ...this.fields.keys()]);
    }
  }

  stateContracts(name: string, contracts: Record<string, StatedContract>): void {
    const callables = this.callables.get(name);
    if (!callables) return this.unmatched(["contracts", name], this.callables.keys());
    for (const [parameterName, contract] of Object.entries(contracts)) {
      const keys = ["contracts", name, parameterName];
      for (const parameter of this.parametersNamed(keys, callables)) {
        if (parameter.type.kind === "tensor") {
          this.narrow(keys, parameter, contract);
        } else {
          const message = `${parameterName} is ${formatType(parameter.type)}, not a tensor`;
          this.fault(keys, message, "Only a plain tensor parameter can have a contract.");
        }
      }
    }
  }

  unmatched(keys: Keys, known: Iterable<string>): void {
    const name = keys.at(-1) ?? "";
    this.diagnostics.push({
      severity: "warning",
      code: "unmatched-config",
      message: `"${name}" in ${keys.slice(0, -1).join(".")} matches nothing`,
      location: this.settings.locate(keys),
      remedy: didYouMean(name, known) ?? "`ffi-gen inspect` lists the names.",
    });
  }

  private overrideSignatures(
    keys: Keys,
    callables: Callable[],
    { parameters, result }: SignatureOverride,
  ): void {
    for (const callable of callables) {
      if (callable.signature === "packed") {
        if (!parameters) {
          return this.fault(
            keys,
            "it is untyped in C++",
            "List its `parameters` too, or `{}` for none.",
          );
        }
        const untyped = Object.keys(parameters).map((name) => ({ name, type: ANY }));
        callable.signature = { parameters: untyped, result: ANY };
      }
      if (result) {
        callable.signature.result = this.parse(
          [...keys, "result"],
          result,
          callable.signature.result,
        );
      }
    }
    for (const [name, text] of Object.entries(parameters ?? {})) {
      const parameterKeys = [...keys, "parameters", name];
      for (const parameter of this.parametersNamed(parameterKeys, callables)) {
        parameter.type = this.parse(parameterKeys, text, parameter.type);
        if (parameter.type.kind !== "tensor") delete parameter.contract;
      }
    }
  }

  /** A parameter that C++ leaves unnamed answers to `arg` and its position from 0. */
  private parametersNamed(keys: Keys, callables: Callable[]): Parameter[] {
    const all = callables.flatMap(({ signature }) =>
      (signature === "packed" ? [] : signature.parameters).map((parameter, index) => ({
        name: parameter.name ?? `arg${index}`,
        parameter,
      })),
    );
    const found = all.filter(({ name }) => name === keys.at(-1));
    if (found.length === 0)
      this.unmatched(
        keys,
        all.map(({ name }) => name),
      );
    return found.map(({ parameter }) => parameter);
  }

  private narrow(keys: Keys, parameter: Parameter, contract: StatedContract): void {
    try {
      parameter.contract = stateContract(contract, parameter.contract);
    } catch (error) {
      if (!(error instanceof ContractError)) throw error;
      this.fault(keys, error.message, "Correct the contract.");
    }
  }

  private parse(keys: Keys, text: string, original: FfiType): FfiType {
    try {
      const type = parseType(text, this.namedTypes);
      // The notation does not say how a value is carried; that stays as C++ has it.
      if (type.kind === "stream" && original.kind === "int") return { ...type, carrier: "int" };
      const sameCarrier = ["stream", "string", "bytes", "tensor"].includes(type.kind);
      return sameCarrier && type.kind === original.kind ? original : type;
    } catch (error) {
      if (!(error instanceof TypeNotationError)) throw error;
      this.fault(keys, error.message, error.remedy);
      return original;
    }
  }

  private fault(keys: Keys, what: string, remedy: string): void {
    const message = `"${keys.join(".")}": ${what}`;
    const location = this.settings.locate(keys);
    this.diagnostics.push({ severity: "error", code: "bad-config", message, location, remedy });
  }
}

const ANY: FfiType = { kind: "any" };

function append<T>(map: Map<string, T[]>, key: string, value: T): void {
  map.set(key, [...(map.get(key) ?? []), value]);
}
