import type { Callable, Parameter } from "../../model/model.js";
import { constructorFields, type ClassPlan, type FieldPlan } from "../plan/classes.js";
import { memberName, parameterNames } from "../text/identifiers.js";
import { call, enclosed, objectType, type Code } from "../text/layout.js";
import type { Scope } from "./symbols.js";
import { omittableCode, resultCode, typeCode } from "./types.js";

/** `(a: A, b?: B)` */
export function parameterList({ signature }: Callable, scope: Scope): Code {
  if (signature === "packed")
    return enclosed("(", [`...args: ${scope.runtime("Argument")}[]`], ")");
  const { parameters } = signature;
  const required = parameters.findLastIndex(({ type }) => type.kind !== "optional") + 1;
  return call("", ...declareAll(parameters, required, scope));
}

export function resultOf({ signature }: Callable, scope: Scope): Code {
  if (signature === "packed") return scope.runtime("Value");
  return resultCode(signature.result, "out", scope);
}

/** `(a: A, b?: B): R` */
export function signatureOf(callable: Callable, scope: Scope): Code {
  return [parameterList(callable, scope), ": ", resultOf(callable, scope)];
}

function declare(
  name: string,
  { type, contract }: Parameter,
  omittable: boolean,
  scope: Scope,
): Code {
  return omittable
    ? [name, "?: ", omittableCode(type, scope, contract)]
    : [name, ": ", typeCode(type, "in", scope, contract)];
}

function declareAll(parameters: Parameter[], required: number, scope: Scope): Code[] {
  const names = parameterNames(parameters.map(({ name }) => name));
  return parameters.map((parameter, index) =>
    declare(names[index] ?? "", parameter, index >= required, scope),
  );
}

export function asParameter({ name, model }: FieldPlan): Parameter {
  return { name, type: model.type, doc: model.doc?.text };
}

/** The ways to call the constructor that TVM-FFI derives from the fields: by place and by name. */
export function fieldConstructorLists(plan: ClassPlan, scope: Scope): Code[] {
  const { positional, keyword } = constructorFields(plan);
  const isRequired = ({ model }: FieldPlan): boolean => !model.hasDefault;
  const byName = (fields: FieldPlan[], others: FieldPlan[]): Code => {
    const name = parameterNames([...others.map((field) => field.name), "fields"]).at(-1) ?? "";
    const members = fields.map((field) =>
      declare(memberName(field.name), asParameter(field), !isRequired(field), scope),
    );
    return [name, fields.some(isRequired) ? ": " : "?: ", objectType(members)];
  };

  // A required parameter cannot follow an optional one, so `undefined` stands for a default there.
  const keywordsRequired = keyword.some(isRequired);
  const required = keywordsRequired ? positional.length : positional.filter(isRequired).length;
  const byPlace = declareAll(positional.map(asParameter), required, scope).map((code, index) =>
    index < required && positional[index]?.model.hasDefault ? [code, " | undefined"] : code,
  );
  if (keyword.length > 0) byPlace.push(byName(keyword, positional));
  const lists = [call("", ...byPlace)];
  if (positional.length > 0) lists.push(call("", byName([...positional, ...keyword], [])));
  return lists;
}
