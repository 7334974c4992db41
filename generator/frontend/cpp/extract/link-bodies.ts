import type { BodyFacts } from "../contracts/body-facts.js";
import { LinkedBodies } from "../contracts/linked-bodies.js";
import { solveContracts } from "../contracts/solve.js";
import { isTensorOrOptional } from "../../../model/stated-contracts.js";
import { addStatedContract, ContractError } from "../../../model/stated-contracts.js";
import { warnOfStreams, type RegisteredBody } from "../contracts/stream-warnings.js";
import { distinct } from "../../../model/collections.js";
import type { Diagnostic, SourceLocation } from "../../../model/diagnostic.js";
import type { Parameter } from "../../../model/model.js";
import type { Definitions } from "./link-callable.js";
import { findTensorTags, parseTensorTag, renameInTag } from "./tensor-tags.js";
import { TAG_FORM, withoutTensorTags } from "./tensor-tags.js";
import {
  registeredName,
  type FunctionFacts,
  type Registration,
  type UnitFacts,
} from "./unit-facts.js";

/** Gives the registered functions their tensor contracts, and lints their uses of streams. */
export function linkBodies(
  given: Registration[],
  units: UnitFacts[],
  definitions: Definitions,
): { registrations: Registration[]; diagnostics: Diagnostic[] } {
  const bodies = new LinkedBodies((usr) => soleBody(units, usr));
  const symbolDocs = new Map(
    given.flatMap((r) => (r.kind === "symbol-doc" ? [[r.name, r.doc]] : [])),
  );
  const registered: RegisteredBody[] = [];
  const diagnostics: Diagnostic[] = [];

  const registrations = given.map((registration): Registration => {
    if (registration.kind === "symbol-doc") {
      return { ...registration, doc: withoutTensorTags(registration.doc) };
    }
    if (!("callable" in registration)) return registration;
    const { callable } = registration;
    const { signature, shift, usr } = callable;
    const name = registeredName(registration);
    const body = bodies.link(callable.function?.body ?? {});
    registered.push({ name, signature, shift, body });

    const read = solveContracts(body.demands);
    const parameters = (signature === "packed" ? [] : signature.parameters).map((parameter, i) => ({
      ...parameter,
      contract: parameter.type.kind === "tensor" ? read.get(i + shift) : undefined,
    }));
    const isSymbol = registration.kind === "function" && registration.linkage === "symbol";
    const docString = isSymbol ? symbolDocs.get(name) : callable.docString;
    const sources = [definitions.get(usr ?? ""), callable.function].flatMap((s) => s ?? []);
    for (const tag of tagsOf(sources, docString, registration.location)) {
      try {
        applyTag(tag.text, parameters, sources, shift);
      } catch (error) {
        if (!(error instanceof ContractError)) throw error;
        diagnostics.push(reportTag(tag, name, error));
      }
    }
    return {
      ...registration,
      callable: {
        ...callable,
        signature: signature === "packed" ? signature : { ...signature, parameters },
        docString: callable.docString && withoutTensorTags(callable.docString),
      },
    };
  });
  return { registrations, diagnostics: [...diagnostics, ...warnOfStreams(registered)] };
}

/** Where files define one function differently, we cannot tell which the library was built from. */
function soleBody(units: UnitFacts[], usr: string): BodyFacts | undefined {
  const defined = units.flatMap(({ definitions }) => definitions[usr] ?? []);
  const [only, another] = distinct(defined.map(({ body = {} }) => body));
  return another ? undefined : only;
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
