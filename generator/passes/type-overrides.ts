import type { Config, SignatureOverride } from "../config/config.js";
import type { Callable, Constant, LibraryModel, Parameter } from "../model/model.js";
import { isTensorOrOptional } from "../model/stated-contracts.js";
import type { FfiType } from "../model/types.js";
import { byName, callablesOf, fieldsOf, findParameters } from "./config-names.js";
import type { ConfigReport, Keys } from "./report.js";
import { formatType, parseType, TypeNotationError } from "./type-notation.js";

const ANY: FfiType = { kind: "any" };

/** Applies the config's `modules` and `types`, in place. */
export function overrideTypes(
  libraries: LibraryModel[],
  { modules = {}, types = {} }: Pick<Config, "modules" | "types">,
  report: ConfigReport,
): void {
  declareModules(libraries, modules);
  const overrider = new Overrider(libraries, report);
  for (const [kind, functions] of Object.entries(modules)) {
    for (const [name, signature] of Object.entries(functions)) {
      overrider.apply(["modules", kind, name], `${kind}.${name}`, { parameters: {}, ...signature });
    }
  }
  for (const [name, override] of Object.entries(types)) {
    overrider.apply(["types", name], name, override);
  }
}

/** Adds the modules and functions that no library describes, untyped so far. */
function declareModules(libraries: LibraryModel[], modules: NonNullable<Config["modules"]>): void {
  const known = libraries.flatMap((library) => library.modules);
  for (const [kind, declared] of Object.entries(modules)) {
    const module = known.find((each) => each.kind === kind) ?? { kind, functions: [] };
    if (!known.includes(module)) libraries[0]?.modules.push(module);
    const missing = Object.keys(declared).filter(
      (name) => !module.functions.some((each) => each.name === name),
    );
    module.functions.push(...missing.map((name) => ({ name, signature: "packed" as const })));
  }
}

class Overrider {
  private readonly callables;
  private readonly fields;
  private readonly namedTypes;

  constructor(
    libraries: LibraryModel[],
    private readonly report: ConfigReport,
  ) {
    this.callables = byName(libraries.flatMap(callablesOf));
    this.fields = byName(libraries.flatMap(fieldsOf));
    this.namedTypes = new Map(libraries.flatMap(namedTypesOf));
  }

  apply(keys: Keys, name: string, override: string | SignatureOverride): void {
    const [fields, overloads] = [this.fields.get(name), this.callables.get(name)];
    if (typeof override === "string" && fields) {
      for (const field of fields) field.type = this.parse(keys, override, field.type);
    } else if (typeof override !== "string" && overloads) {
      this.overrideSignatures(keys, overloads, override);
    } else if (fields ?? overloads) {
      const wanted = fields ? "a type, in a string" : "{ parameters, result }";
      this.report.error(
        keys,
        `${name} is a ${fields ? "field" : "function"}`,
        `Give it ${wanted}.`,
      );
    } else {
      this.report.unmatched(keys, [...this.callables.keys(), ...this.fields.keys()]);
    }
  }

  private overrideSignatures(
    keys: Keys,
    overloads: Callable[],
    { parameters, result }: SignatureOverride,
  ): void {
    for (const callable of overloads) {
      if (callable.signature === "packed") {
        if (!parameters) {
          const remedy = "List its `parameters` too, or `{}` for none.";
          return this.report.error(keys, "it is untyped in C++", remedy);
        }
        const untyped = Object.keys(parameters).map((name) => ({ name, type: ANY }));
        callable.signature = { parameters: untyped, result: ANY };
      }
      if (result) {
        const { signature } = callable;
        const type = this.parse([...keys, "result"], result, signature.result);
        if (!keepsContract(signature.result, type)) delete signature.resultContract;
        signature.result = type;
      }
    }
    for (const [name, text] of Object.entries(parameters ?? {})) {
      const parameterKeys = [...keys, "parameters", name];
      for (const { parameter } of findParameters(parameterKeys, overloads, this.report)) {
        retype(parameter, this.parse(parameterKeys, text, parameter.type));
      }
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
      this.report.error(keys, error.message, error.remedy);
      return original;
    }
  }
}

function namedTypesOf({ classes, enums, modules }: LibraryModel): [string, FfiType][] {
  const typeKeys = ["ffi.Object", ...classes.map(({ typeKey }) => typeKey)];
  const types: FfiType[] = [
    ...typeKeys.map((typeKey) => ({ kind: "object" as const, typeKey, nullable: false })),
    ...enums.map(({ name, underlying }) => ({ kind: "enum" as const, name, underlying })),
    ...modules.map(({ kind }) => ({ kind: "module" as const, moduleKind: kind })),
  ];
  return types.map((type) => [formatType(type), type]);
}

function retype(parameter: Parameter, type: FfiType): void {
  if (!keepsContract(parameter.type, type)) delete parameter.contract;
  const value = parameter.default?.value;
  if (value && !accepts(type, value)) delete parameter.default?.value;
  parameter.type = type;
}

function keepsContract(before: FfiType, after: FfiType): boolean {
  return [before, after].every(isTensorOrOptional) || formatType(before) === formatType(after);
}

/** Whether a C++ default argument is still a value of the parameter's new type. */
function accepts(type: FfiType, value: Constant): boolean {
  switch (type.kind) {
    case "any":
      return true;
    case "optional":
      return value.kind === "none" || accepts(type.value, value);
    case "variant":
      return type.options.some((option) => accepts(option, value));
    case "enum":
      return value.kind === "int";
    case "pointer":
      return value.kind === "none";
    default:
      return type.kind === value.kind || (type.kind === "float" && value.kind === "int");
  }
}
