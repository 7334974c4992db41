import type { Callable, Parameter } from "../../model/model.js";
import { constructorFields, type ClassPlan, type FieldPlan } from "../plan/classes.js";
import { isOmittable, parametersOf, requiredCount } from "../plan/parameters.js";
import { memberName, parameterNames } from "../text/identifiers.js";
import { call, enclosed, generic, objectType, type Code } from "../text/layout.js";
import { Relations } from "./relations.js";
import type { Scope } from "./symbols.js";
import { definedCode, resultCode, undefinedOrCode } from "./types.js";

/** `<T>(a: A, b?: B)`. A constructor cannot have type parameters, and passes empty `relations`. */
export function parameterList(
  callable: Callable,
  scope: Scope,
  relations = new Relations(parametersOf(callable), scope),
): Code {
  if (callable.signature === "packed") {
    return enclosed("(", [`...args: ${scope.runtime("Argument")}[]`], ")");
  }
  const { parameters } = callable.signature;
  const required = requiredCount(parameters);
  const names = parameterNames(parameters.map(({ name }) => name));
  const list = parameters.map((parameter, index) => [
    names[index] ?? "",
    annotation(parameter, relations, index >= required),
  ]);
  return call(generic("", ...relations.inferred(), ...relations.derived()), ...list);
}

export function resultOf({ signature }: Callable, scope: Scope): Code {
  if (signature === "packed") return scope.runtime("Value");
  return resultCode(signature.result, "out", scope, signature.resultContract);
}

/** `<T>(a: A, b?: B): R` */
export function signatureOf(callable: Callable, scope: Scope): Code {
  return [parameterList(callable, scope), ": ", resultOf(callable, scope)];
}

/** `: T` or `?: T`. Before a required parameter, `undefined` stands for one that is left out. */
export function annotation(parameter: Parameter, relations: Relations, optional: boolean): Code {
  const inferred = relations.typeOf(parameter);
  if (inferred) return [": ", inferred];
  const spell = !optional && isOmittable(parameter) ? undefinedOrCode : definedCode;
  return [optional ? "?: " : ": ", spell(parameter.type, relations.inside, parameter.contract)];
}

export function asParameter({ name, model }: FieldPlan): Parameter {
  return { name, type: model.type, doc: model.doc?.text };
}

/** The ways to call the constructor that TVM-FFI derives from the fields: by place and by name. */
export function fieldConstructorLists(plan: ClassPlan, scope: Scope): Code[] {
  const { positional, keyword } = constructorFields(plan);
  const isRequired = ({ model }: FieldPlan): boolean => !model.hasDefault;
  const declare = (name: string, { model }: FieldPlan, optional: boolean): Code => {
    const takesUndefined = !optional && (model.hasDefault || model.type.kind === "optional");
    const spell = takesUndefined ? undefinedOrCode : definedCode;
    return [name, optional ? "?: " : ": ", spell(model.type, scope)];
  };
  const byName = (fields: FieldPlan[], others: FieldPlan[]): Code => {
    const name = parameterNames([...others.map((field) => field.name), "fields"]).at(-1) ?? "";
    const members = fields.map((field) =>
      declare(memberName(field.name), field, !isRequired(field)),
    );
    return [name, fields.some(isRequired) ? ": " : "?: ", objectType(members)];
  };

  const required = keyword.some(isRequired)
    ? positional.length
    : positional.filter(isRequired).length;
  const names = parameterNames(positional.map(({ name }) => name));
  const byPlace = positional.map((field, index) =>
    declare(names[index] ?? "", field, index >= required),
  );
  if (keyword.length > 0) byPlace.push(byName(keyword, positional));
  const lists = [call("", ...byPlace)];
  if (positional.length > 0) lists.push(call("", byName([...positional, ...keyword], [])));
  return lists;
}
