import { basename } from "node:path";
import type { Declared, EnumModel, UnboundRegistration } from "../../model/model.js";
import type { TextFile } from "../options.js";
import type { ClassPlan } from "../plan/classes.js";
import type { SdkPlan } from "../plan/plan.js";
import { descendants, pathOf, type SdkNode } from "../plan/tree.js";
import { commentLines, markdownCode, stringLiteral } from "../text/escape.js";
import { memberName } from "../text/identifiers.js";
import { call, generic, layOut, LINE_WIDTH, objectType, type Code } from "../text/layout.js";
import { render } from "../text/templates.js";
import { classComment, classMembers, hidesStatics, methodMembers, type Member } from "./classes.js";
import { parameterList, resultOf, signatureOf } from "./signatures.js";
import { DeclarationMap, withoutMarks } from "./source-map.js";
import { Symbols } from "./symbols.js";
import { commentOf, tsdoc, wrap } from "./tsdoc.js";

/** What a template under templates/declarations/ is filled with. */
interface View {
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
}

/** The types and documentation of an SDK, in a text that serves as a .ts and as a .d.ts. */
export class Declarations {
  private readonly map: DeclarationMap;
  private readonly view: object;

  constructor(plan: SdkPlan, outDirectory: string) {
    const symbols = new Symbols(plan);
    this.map = new DeclarationMap(plan, outDirectory);
    const builder = new ViewBuilder(symbols, this.map);
    const paths = objectType(plan.libraries.map((name) => `${memberName(name)}?: string`));
    const several = plan.libraries.length > 1;
    const parameter = several ? ["paths?: ", paths] : "path?: string";
    this.view = {
      imports: symbols.imports,
      load: layOut([call("export declare function load", parameter), ": void;"], 0),
      several,
      declarations: builder.body(plan.root, 0),
      hoisted: descendants(plan.root)
        .filter((node) => symbols.isHoisted(node))
        .flatMap((node) => builder.declare(node, 0)),
      unbound: plan.unbound.flatMap((entry) =>
        wrap(`- ${commentLines(describeUnbound(entry)).join(" ")}`, LINE_WIDTH - "// ".length, ""),
      ),
    };
  }

  /** A .ts file. `shadowed` is the module whose exports its declarations take the place of. */
  source(path: string, shadowed: string): TextFile {
    return { path, text: withoutMarks(this.render(path, shadowed, false)) };
  }

  /** A .d.ts file, and its map into the C++ sources. */
  mapped(path: string, shadowed?: string): TextFile[] {
    const marked = this.render(path, shadowed, true);
    return [
      { path, text: withoutMarks(marked) },
      { path: `${path}.map`, text: this.map.encode(marked, path) },
    ];
  }

  private render(path: string, shadowed: string | undefined, mapped: boolean): string {
    const file = basename(path);
    // `api.ts` and `api.d.ts` declare `api.js`, and `axpy.d.cu.ts` declares `axpy.cu`.
    const module = file.replace(/(?:\.d(\.\w+)?)?\.ts$/, (_, end?: string) => end ?? ".js");
    const self = stringLiteral(`./${module}`);
    const map = mapped && `${encodeURIComponent(file)}.map`;
    return render("declarations/file", { ...this.view, self, shadowed, map });
  }
}

export function describeUnbound({ name, reason, location }: UnboundRegistration): string {
  const place = location ? ` (${basename(location.file)}:${location.line})` : "";
  return `${name === undefined ? "A computed name" : markdownCode(name)}${place}: ${reason}`;
}

class ViewBuilder {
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
    const site = { node, depth, modifier, name: alias ?? node.name };
    const views = [
      node.class && this.class(node.class, site),
      node.function && this.function(node.function, site),
      node.enum && this.enum(node.enum, site),
      node.module && this.module(node.module, site),
      node.children.size > 0 ? this.namespace(site) : undefined,
    ];
    return views.filter((view) => view !== undefined);
  }

  private head({ modifier, name }: Site, keyword: string, source?: Declared): Code {
    return [modifier, keyword, " ", this.map.mark(name, source)];
  }

  private namespace(site: Site): View {
    const { node, depth } = site;
    const head = layOut(this.head(site, "namespace", sourceOf(node)), depth);
    return { template: "declarations/namespace", head, body: this.body(node, depth + 1) };
  }

  private function({ model }: NonNullable<SdkNode["function"]>, site: Site): View {
    const { node, depth } = site;
    const signature = signatureOf(model, this.symbols.around(node));
    const renamed = !pathOf(node).join(".").endsWith(model.name);
    const notes = renamed ? [`Registered as ${markdownCode(model.name)}.`] : [];
    const inside = this.symbols.inside(node);
    const asyncSignature = (): Code => [
      ["export function ", this.map.mark("async", model), parameterList(model, inside)],
      [": ", generic(inside.builtIn("Promise"), resultOf(model, inside)), ";"],
    ];
    return {
      template: "declarations/function",
      doc: tsdoc({ ...commentOf(model), notes }, depth),
      code: layOut([this.head(site, "function", model), signature, ";"], depth),
      async: node.children.has("async")
        ? undefined
        : {
            head: layOut(this.head(site, "namespace", model), depth),
            code: layOut(asyncSignature(), depth + 1),
          },
    };
  }

  private class(plan: ClassPlan, site: Site): View {
    const { depth } = site;
    const scope = this.symbols.around(plan.node);
    const base = plan.parent ? scope.declared(plan.parent.node) : scope.runtime("FfiObject");
    const head = (keyword: string, heritage: string): string =>
      layOut([this.head(site, keyword, plan.model), heritage], depth);
    const detached = hidesStatics(plan);
    return {
      template: "declarations/class",
      doc: tsdoc(classComment(plan), depth),
      head: head("class", detached ? "" : ` extends ${base}`),
      interface: detached && head("interface", ` extends ${base}`),
      members: this.members(classMembers(plan, scope), depth + 1),
    };
  }

  private enum(model: EnumModel, site: Site): View {
    const notes = [`${markdownCode(model.name)} in C++.`];
    return {
      template: "declarations/block",
      doc: tsdoc({ doc: model.doc, notes }, site.depth),
      head: layOut(this.head(site, "enum", model), site.depth),
      members: model.enumerators.map(({ name, value, doc = "" }) => ({
        doc: tsdoc({ doc: { text: doc } }, site.depth + 1),
        code: layOut([this.map.mark(memberName(name), model), ` = ${Number(value)},`], 0),
      })),
    };
  }

  private module({ model, methods }: NonNullable<SdkNode["module"]>, site: Site): View {
    const { node, depth } = site;
    const scope = this.symbols.around(node);
    const kind = markdownCode(model.kind);
    const signature = [call("", `module: ${scope.runtime("Module")}`), ": ", scope.declared(node)];
    const members = methods.flatMap((group) => methodMembers("", group, scope));
    return {
      template: "declarations/module",
      doc: tsdoc({ doc: model.doc, notes: [`The functions of a module of kind ${kind}.`] }, depth),
      head: layOut(this.head(site, "interface", model), depth),
      members: this.members(members, depth + 1),
      view: layOut([this.head(site, "function", model), signature, ";"], depth),
    };
  }

  private members(members: Member[], depth: number): { doc: string[]; code: string }[] {
    return members.map(({ before, name, after, comment, source }) => ({
      doc: tsdoc(comment, depth),
      code: layOut([before, this.map.mark(name, source), after, ";"], depth),
    }));
  }
}

function sourceOf(node: SdkNode): Declared | undefined {
  return (node.class ?? node.function ?? node.module)?.model ?? node.enum;
}
