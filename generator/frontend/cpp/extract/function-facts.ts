import { readBody } from "../contracts/unit-analysis.js";
import type { Cursor } from "../clang/index.js";
import type { Documentation } from "../../../model/model.js";
import { readDefaults } from "./defaults.js";
import { parseDocComment } from "./doc-comment.js";
import { moduleOriginsOf } from "./module-kinds.js";
import { findTensorTags, renameInTag } from "./tensor-tags.js";
import type { DocComment, FunctionFacts } from "./unit-facts.js";

/**
 * The one place where a function becomes facts: each registered function and lambda (as its
 * `operator()`), and each definition that another unit could register. `siteComment` is at the
 * registration. For a lambda it replaces clang's choice, which may be that of an earlier link.
 */
export function describeFunction(declaration: Cursor, siteComment?: string): FunctionFacts {
  const described = declaration.definition ?? declaration;
  const first = described.canonical.arguments;
  const parameters = described.arguments;
  const spelled = parameters.map(({ spelling }, i) => spelling || first[i]?.spelling || "");
  // The parameters of a pack all have the pack's name, so they are left unnamed.
  const parameterNames = spelled.map((name) =>
    spelled.indexOf(name) === spelled.lastIndexOf(name) ? name : "",
  );
  const own = siteComment !== undefined && isLambda(described) ? "" : described.comment;
  const raw = own || (siteComment ?? "");
  const comment = withDeprecation(parseDocComment(raw), [declaration, described]);
  // The comment may be on a declaration that names the parameters differently.
  const rename = (name: string): string =>
    parameterNames.includes(name)
      ? name
      : (parameterNames[first.findIndex(({ spelling }) => spelling === name)] ?? name);
  for (const documented of comment?.parameters ?? []) documented.name = rename(documented.name);
  const tags = findTensorTags(raw).map((tag) => renameInTag(tag, rename));
  return {
    location: described.location,
    cppSignature: spellSignature(described, parameterNames),
    parameterNames,
    comment,
    tensorTags: tags.length > 0 ? tags : undefined,
    defaults: readDefaults([declaration, described, described.canonical]),
    body: readBody(described),
    moduleOrigins: moduleOriginsOf(described),
  };
}

/** The comment of a class, field or enum. */
export function documentationOf(declaration: Cursor): Documentation | undefined {
  const { text, deprecated } =
    withDeprecation(parseDocComment(declaration.comment), [declaration]) ?? {};
  return text || deprecated !== undefined ? { text: text ?? "", deprecated } : undefined;
}

function withDeprecation(
  comment: DocComment | undefined,
  declarations: Cursor[],
): DocComment | undefined {
  const message = declarations
    .map(({ deprecation }) => deprecation)
    .find((each) => each !== undefined);
  if (message === undefined) return comment;
  return { text: "", parameters: [], ...comment, deprecated: comment?.deprecated || message };
}

function isLambda(callOperator: Cursor): boolean {
  return callOperator.spelling === "operator()" && callOperator.parent?.isAnonymous === true;
}

function spellSignature(declaration: Cursor, names: string[]): string {
  const parameters = declaration.arguments
    .map(({ type }, index) => `${tidyType(type.spelling)} ${names[index]}`.trim())
    .join(", ");
  const result = tidyType(declaration.resultType.spelling);
  if (isLambda(declaration)) return `[](${parameters}) -> ${result}`;
  if (declaration.kind === "CXXConstructor") return `${declaration.spelling}(${parameters})`;
  const owner = declaration.kind === "CXXMethod" ? `${declaration.parent?.spelling}::` : "";
  return `${result} ${owner}${declaration.spelling}(${parameters})`;
}

/** Clang writes `T &`, and names an unnamed type by its path, which differs between machines. */
function tidyType(spelling: string): string {
  return spelling
    .replaceAll("(anonymous namespace)::", "")
    .replace(/\((lambda|unnamed \w+|anonymous \w+) at .*?:\d+:\d+\)/g, "($1)")
    .replace(/ ([&*]+)/g, "$1");
}
