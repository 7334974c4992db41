// Turns the plan's tree into what the templates under templates/declarations/ are filled with.
import type { Declared, EnumModel, FunctionModel } from "../../model/model.js";
import type { ClassPlan } from "../plan/classes.js";
import { pathOf, type SdkNode } from "../plan/tree.js";
import type { NamedUnion } from "../plan/unions.js";
import { markdownCode } from "../text/escape.js";
import { memberName } from "../text/identifiers.js";
import { call, generic, layOut, type Code } from "../text/layout.js";
import { classComment, hidesStatics } from "./classes.js";
import { executableComment } from "./executable.js";
import { Members, type Line } from "./members.js";
import type { DeclarationMap } from "./source-map.js";
import type { Symbols } from "./symbols.js";
import { registrationNotes, tsdoc } from "./tsdoc.js";
import { unionDefinition } from "./types.js";

export interface View {
  template: `declarations/${string}`;
  [slot: string]: unknown;
}

/** Where a node is being declared. */
interface Site {
  node: SdkNode;
  depth: number;
  /** `export `, unless an alias exports it, and `declare ` at the top level. */
  modifier: string;
  name: string;
  members: Members;
}

export class ViewBuilder {
  constructor(
    private readonly symbols: Symbols,
    private readonly map: DeclarationMap,
  ) {}

  /** The contents of a namespace, or of the file. */
  body(parent: SdkNode, depth: number): View[] {
    return [...parent.children.values()].flatMap((node) => {
      const views = this.symbols.isHoisted(node) ? [] : this.declare(node, depth);
      const alias = this.symbols.aliasOf(node);
      if (alias) views.push({ template: "declarations/alias", alias, name: memberName(node.name) });
      return views;
    });
  }

  declare(node: SdkNode, depth: number): View[] {
    const alias = this.symbols.aliasOf(node);
    const modifier = (alias ? "" : "export ") + (depth === 0 ? "declare " : "");
    const members = new Members(node, this.symbols, this.map);
    const site = { node, depth, modifier, name: alias ?? node.name, members };
    const views = [
      node.class && this.class(node.class, site),
      node.function && this.function(node.function.model, site),
      node.enum && this.enum(node.enum, site),
      node.module && this.module(node.module, site),
      node.executable && this.executable(node.executable, site),
    ];
    return [
      ...views.filter((view) => view !== undefined),
      ...members.argumentInterfaces.map((line) => this.block(line, depth)),
      ...(node.children.size > 0 ? [this.namespace(site)] : []),
    ];
  }

  union(union: NamedUnion, root: SdkNode): View {
    const definition = unionDefinition(union, this.symbols.inside(root));
    const code = layOut([`export type ${union.name} = `, definition, ";"], 0);
    return { template: "declarations/member", doc: [], code };
  }

  private head({ modifier, name }: Site, keyword: string, source?: Declared): Code {
    return [modifier, keyword, " ", this.map.mark(name, source)];
  }

  /** A line, or with `body` the lines between its braces too. */
  private block({ comment = {}, code, body, end = "" }: Line, depth: number): View {
    const doc = tsdoc(comment, depth);
    if (!body) return { template: "declarations/member", doc, code: layOut(code, depth) };
    const members = body.map((line) => this.block(line, depth + 1));
    return { template: "declarations/block", doc, head: layOut(code, depth), members, end };
  }

  private group(lines: Line[], depth: number): View {
    return {
      template: "declarations/group",
      members: lines.map((line) => this.block(line, depth)),
    };
  }

  private namespace(site: Site): View {
    const { node, depth } = site;
    const head = layOut(this.head(site, "namespace", sourceOf(node)), depth);
    return { template: "declarations/namespace", head, body: this.body(node, depth + 1) };
  }

  private function(model: FunctionModel, site: Site): View {
    const { node, depth, name, members } = site;
    const renamed = !pathOf(node).join(".").endsWith(model.name);
    const notes = renamed ? [`Registered as ${markdownCode(model.name)}.`] : [];
    const [outside, inside] = members.ofFunction(model);
    const lines: Line[] = outside
      .blocking([...notes, ...registrationNotes(model)])
      .map(({ code, comment }) => ({
        comment,
        code: [this.head(site, "function", model), code, ";"],
      }));
    if (!node.children.has("async")) {
      // Inside the namespace, `typeof` would find these in place of the function.
      const isHidden = name === "async" || name === "args" || node.children.has(name);
      const body = inside
        .async((types) => (isHidden ? undefined : generic(`typeof ${name}`, ...types)))
        .map(({ code, comment }) => ({
          comment,
          code: ["export function ", this.map.mark("async", model), code, ";"],
        }));
      lines.push({ code: this.head(site, "namespace", model), body });
    }
    return this.group(lines, depth);
  }

  private class(plan: ClassPlan, site: Site): View {
    const scope = this.symbols.around(plan.node);
    const base = plan.parent ? scope.declared(plan.parent.node) : scope.runtime("FfiObject");
    const head = (keyword: string): Code => this.head(site, keyword, plan.model);
    const detached = hidesStatics(plan);
    const declaration = {
      comment: classComment(plan),
      code: [head("class"), detached ? "" : ` extends ${base}`],
      body: [{ code: "#private;" }, ...site.members.ofClass(plan)],
    };
    const heritage = detached ? [{ code: [head("interface"), ` extends ${base} {}`] }] : [];
    return this.group([declaration, ...heritage], site.depth);
  }

  private enum(model: EnumModel, site: Site): View {
    const comment = { doc: model.doc, notes: [`${markdownCode(model.name)} in C++.`] };
    const body = model.enumerators.map(({ name, value, doc = "" }) => ({
      comment: { doc: { text: doc } },
      code: [this.map.mark(memberName(name), model), ` = ${Number(value)},`],
    }));
    return this.block({ comment, code: this.head(site, "enum", model), body }, site.depth);
  }

  private module({ model, methods }: NonNullable<SdkNode["module"]>, site: Site): View {
    const scope = this.symbols.around(site.node);
    const self = scope.declared(site.node);
    const notes = [`The functions of a module of kind ${markdownCode(model.kind)}.`];
    const parameter = `module: ${scope.runtime("Module")}`;
    const lines = [
      {
        comment: { doc: model.doc, notes },
        code: this.head(site, "interface", model),
        body: site.members.ofInterface(self, methods),
      },
      {
        comment: { notes: ["Views a module through its typed functions."] },
        code: [call(this.head(site, "function", model), parameter), ": ", self, ";"],
      },
    ];
    return this.group(lines, site.depth);
  }

  private executable({ model, methods }: NonNullable<SdkNode["executable"]>, site: Site): View {
    const scope = this.symbols.around(site.node);
    const name = this.symbols.helperName(site.node, "Model");
    const options = `options${model.weights.length > 0 ? "" : "?"}: ${scope.runtime("ModelOptions")}`;
    const result = generic(scope.builtIn("Promise"), name);
    const lines = [
      {
        comment: executableComment(model),
        code: [call(this.head(site, "function"), options), ": ", result, ";"],
      },
      {
        comment: { notes: ["A model with its weights. Its calls run one at a time."] },
        code: `export interface ${name} extends ${scope.builtIn("Disposable")}`,
        body: [
          ...site.members.ofInterface(name, methods),
          {
            comment: { notes: ["Releases the model and its weights now."] },
            code: "dispose(): void;",
          },
        ],
      },
    ];
    return this.group(lines, site.depth);
  }
}

function sourceOf(node: SdkNode): Declared | undefined {
  return (node.class ?? node.function ?? node.module)?.model ?? node.enum;
}
