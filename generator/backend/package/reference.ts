import { classComment, classMembers, methodMembers, type Member } from "../declarations/classes.js";
import { signatureOf } from "../declarations/signatures.js";
import type { Scope } from "../declarations/symbols.js";
import { commentOf, parameterDocs, type Comment } from "../declarations/tsdoc.js";
import type { SdkPlan } from "../plan/plan.js";
import { descendants, displayName, type SdkNode } from "../plan/tree.js";
import { markdownBlock, markdownCode, markdownText } from "../text/escape.js";
import { memberName } from "../text/identifiers.js";
import { layOut } from "../text/layout.js";

export interface ReferenceSection {
  title: string;
  entries: Entry[];
}

interface Entry {
  heading: string;
  code: string;
  text: string;
  details: string[];
}

/** The API reference in a package's README. */
export function referenceSections(plan: SdkPlan): ReferenceSection[] {
  const scope: Scope = { plan, runtime: String, builtIn: String, declared: displayName };
  const nodes = descendants(plan.root);
  const describers = {
    Functions: describeFunction,
    Classes: describeClass,
    Enums: describeEnum,
    Modules: describeModule,
  };
  return Object.entries(describers)
    .map(([title, describe]) => ({
      title,
      entries: nodes.flatMap((node) => describe(node, scope) ?? []),
    }))
    .filter(({ entries }) => entries.length > 0);
}

function entry(node: SdkNode, code: string, comment: Comment, details: string[]): Entry {
  const paragraphs = [markdownText(comment.doc?.text ?? ""), ...(comment.notes ?? [])];
  const { returns, deprecated } = comment.doc ?? {};
  return {
    heading: markdownCode(displayName(node)),
    code: markdownBlock("ts", code),
    text: paragraphs.filter(Boolean).join("\n\n"),
    details: [
      ...details,
      ...detail("Returns", returns),
      ...detail("Deprecated", deprecated === "" ? "yes" : deprecated),
    ],
  };
}

function detail(label: string, text: string | undefined): string[] {
  return text ? [`${label}: ${markdownText(text.replace(/\s+/g, " "))}`] : [];
}

function describeFunction(node: SdkNode, scope: Scope): Entry | undefined {
  if (!node.function) return undefined;
  const { model } = node.function;
  const comment = commentOf(model);
  const details = parameterDocs(comment.parameters ?? []).flatMap(({ name, text }) =>
    detail(markdownCode(name), text),
  );
  return entry(node, layOut([displayName(node), signatureOf(model, scope)], 0), comment, details);
}

function withMembers(node: SdkNode, head: string, comment: Comment, members: Member[]): Entry {
  const lines = members.map(({ before, name, after }) => layOut([before, name, after, ";"], 1));
  const details = members.flatMap(({ name, comment }) =>
    detail(markdownCode(name), comment.doc?.text),
  );
  return entry(node, block(head, lines), comment, details);
}

function block(head: string, lines: string[]): string {
  const body = lines.map((line) => `\n${line}`.replaceAll("\n", "\n  "));
  return `${head} {${body.join("")}\n}`;
}

function describeClass(node: SdkNode, scope: Scope): Entry | undefined {
  const plan = node.class;
  if (!plan) return undefined;
  const base = plan.parent ? displayName(plan.parent.node) : "FfiObject";
  const head = `class ${memberName(node.name)} extends ${base}`;
  return withMembers(node, head, classComment(plan), classMembers(plan, scope));
}

function describeEnum(node: SdkNode): Entry | undefined {
  if (!node.enum) return undefined;
  const { enumerators } = node.enum;
  const lines = enumerators.map(({ name, value }) => `${memberName(name)} = ${value},`);
  const details = enumerators.flatMap(({ name, doc }) => detail(markdownCode(name), doc));
  return entry(node, block(`enum ${memberName(node.name)}`, lines), node.enum, details);
}

function describeModule(node: SdkNode, scope: Scope): Entry | undefined {
  if (!node.module) return undefined;
  const members = node.module.methods.flatMap((group) => methodMembers("", group, scope));
  return withMembers(node, `${displayName(node)}(module: Module):`, node.module.model, members);
}
