import { distinct, groupBy } from "../../../model/collections.js";
import type { Diagnostic, SourceLocation } from "../../../model/diagnostic.js";
import type { Callable, Parameter, Signature } from "../../../model/model.js";
import {
  addStatedContract,
  ContractError,
  isTensorOrOptional,
} from "../../../model/stated-contracts.js";
import type { FfiType } from "../../../model/types.js";
import { solveContracts } from "../contracts/contracts.js";
import { LinkedBodies } from "../contracts/linked-bodies.js";
import { warnOfStreams, type RegisteredBody } from "../contracts/stream-warnings.js";
import { constantAs } from "./defaults.js";
import type { Definitions } from "./link-callable.js";
import type { ModuleOrigin } from "./module-kinds.js";
import {
  findTensorTags,
  parseTensorTag,
  renameInTag,
  TAG_FORM,
  withoutTensorTags,
} from "./tensor-tags.js";
import { registeredName, type CallableRegistration, type FunctionFacts } from "./unit-facts.js";
import type { Registration, UnitFacts } from "./unit-facts.js";

/**
 * Adds to each signature what its function's declaration and body say: contracts, defaults and the
 * kind of a module result. Also lints the uses of streams.
 */
export function linkBodies(
  given: Registration[],
  units: UnitFacts[],
  definitions: Definitions,
): { registrations: Registration[]; diagnostics: Diagnostic[] } {
  const bodies = new LinkedBodies((usr) => soleFact(units, usr, "body"));
  const symbolDocs = new Map(
    given.flatMap((r) => (r.kind === "symbol-doc" ? [[r.name, r.doc]] : [])),
  );
  const moduleKinds = new Set(
    given.flatMap((r) => (r.kind === "module-function" ? r.module.kind : [])),
  );
  const registered: RegisteredBody[] = [];
  const diagnostics: Diagnostic[] = [];

  function complete(registration: CallableRegistration): Signature | "packed" {
    const { callable, location } = registration;
    const { signature, shift, usr } = callable;
    const name = registeredName(registration);
    const body = bodies.link(callable.function?.body ?? {});
    registered.push({ name, signature, shift, body });

    const sources = [definitions.get(usr ?? ""), callable.function].flatMap((s) => s ?? []);
    const plain = signature === "packed" ? [] : signature.parameters;
    const contracts = solveContracts(
      body.precondition,
      plain.map(({ type }) => type),
      shift,
    );
    const parameters = plain.map((parameter, index): Parameter => {
      const written = sources.map(({ defaults }) => defaults?.[index + shift]).findLast(Boolean);
      const value = written?.value && constantAs(written.value, parameter.type);
      return {
        ...parameter,
        contract: contracts[index],
        default: written ? { ...written, value } : undefined,
      };
    });
    const isSymbol = registration.kind === "function" && registration.linkage === "symbol";
    for (const tag of tagsOf(
      sources,
      isSymbol ? symbolDocs.get(name) : callable.docString,
      location,
    )) {
      try {
        applyTag(tag.text, parameters, sources, shift);
      } catch (error) {
        if (!(error instanceof ContractError)) throw error;
        diagnostics.push(reportTag(tag, name, error));
      }
    }
    if (signature === "packed") return signature;
    const kind = soleModuleKind(callable.function?.moduleOrigins, units);
    return {
      parameters,
      result: withModuleKind(signature.result, moduleKinds.has(kind ?? "") ? kind : undefined),
    };
  }

  const registrations = given.map((registration): Registration => {
    if (registration.kind === "symbol-doc")
      return { ...registration, doc: withoutTensorTags(registration.doc) };
    if (!("callable" in registration)) return registration;
    const { callable } = registration;
    const docString = callable.docString && withoutTensorTags(callable.docString);
    return {
      ...registration,
      callable: { ...callable, signature: complete(registration), docString },
    };
  });
  dropWhatRivalsDispute(registrations.filter((each) => "callable" in each));
  return { registrations, diagnostics: [...diagnostics, ...warnOfStreams(registered)] };
}

/** Equal for signatures that take and give the same values. */
export function typesOf({ signature }: Pick<Callable, "signature">): string {
  if (signature === "packed") return signature;
  const result = withModuleKind(signature.result, undefined);
  return JSON.stringify([result, signature.parameters.map(({ type }) => type)]);
}

/** Where one name has several callables, as on two branches, the library may end up with any. */
function dropWhatRivalsDispute(registrations: CallableRegistration[]): void {
  const groups = groupBy(registrations, (each) =>
    JSON.stringify([
      each.kind === "function" ? each.linkage : each.kind === "module-function" && each.module.kind,
      registeredName(each),
      typesOf(each.callable),
    ]),
  );
  for (const group of groups.values()) {
    const signatures = group.flatMap(({ callable: { signature } }) =>
      signature === "packed" ? [] : signature,
    );
    const differ = (part: (signature: Signature) => unknown): boolean =>
      distinct(signatures.map(part)).length > 1;
    const disputed = (["contract", "default"] as const).filter((key) =>
      differ(({ parameters }) => parameters.map((parameter) => parameter[key])),
    );
    const resultsDiffer = differ(({ result }) => result);
    for (const signature of signatures) {
      if (resultsDiffer) signature.result = withModuleKind(signature.result, undefined);
      for (const parameter of signature.parameters) {
        if (disputed.includes("contract")) delete parameter.contract;
        if (disputed.includes("default")) delete parameter.default?.value;
      }
    }
  }
}

/** Where files define one function differently, we cannot tell which the library was built from. */
function soleFact<Key extends keyof FunctionFacts>(
  units: UnitFacts[],
  usr: string,
  key: Key,
): FunctionFacts[Key] | undefined {
  const defined = units.flatMap(({ definitions }) => definitions[usr] ?? []);
  const facts = distinct(defined.map((definition) => definition[key]));
  return facts.length === 1 ? facts[0] : undefined;
}

function soleModuleKind(origins: ModuleOrigin[] = [], units: UnitFacts[]): string | undefined {
  const kinds = new Set<string>();
  const followed = new Set<string>();
  const pending = [...origins];
  for (const origin of pending) {
    if ("kind" in origin) kinds.add(origin.kind);
    else if (!followed.has(origin.usr)) {
      followed.add(origin.usr);
      const further = soleFact(units, origin.usr, "moduleOrigins");
      if (!further) return undefined;
      pending.push(...further);
    }
  }
  return kinds.size === 1 ? [...kinds][0] : undefined;
}

function withModuleKind(type: FfiType, moduleKind: string | undefined): FfiType {
  if (type.kind === "optional") return { ...type, value: withModuleKind(type.value, moduleKind) };
  return type.kind === "module" ? { kind: "module", moduleKind } : type;
}

interface Tag {
  text: string;
  location: SourceLocation | undefined;
}

/** Those of the comments, then those of the doc string, which is at `site`. */
function tagsOf(sources: FunctionFacts[], docString = "", site?: SourceLocation): Tag[] {
  return [
    ...sources.flatMap(({ tensorTags = [], location }) =>
      tensorTags.map((text) => ({ text, location })),
    ),
    ...findTensorTags(docString).map((text) => ({ text, location: site })),
  ];
}

function reportTag({ text, location }: Tag, subject: string, error: ContractError): Diagnostic {
  const message = `cannot use "@tensor ${text}" of "${subject}": ${error.message}`;
  const remedy = `The form is: ${TAG_FORM}`;
  return { severity: "error", code: "bad-contract", message, location, remedy, subject };
}

/** The parameters have no names yet, so each name in the tag becomes `arg` and a position. */
function applyTag(
  text: string,
  parameters: Parameter[],
  sources: FunctionFacts[],
  shift: number,
): void {
  const positionOf = (name: string): number =>
    (sources.map((s) => s.parameterNames.indexOf(name)).find((found) => found >= 0) ?? NaN) - shift;
  const tensorNamed = (name: string): Parameter => {
    const parameter = parameters[positionOf(name)];
    if (!parameter) throw new ContractError(`there is no parameter ${JSON.stringify(name)}`);
    if (!isTensorOrOptional(parameter.type)) throw new ContractError(`${name} is not a tensor`);
    return parameter;
  };
  const target = tensorNamed(parseTensorTag(text).parameter);
  const positional = renameInTag(text, (name) => `arg${parameters.indexOf(tensorNamed(name))}`);
  addStatedContract(parameters, target, parseTensorTag(positional).contract);
}
