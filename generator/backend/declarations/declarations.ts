import { basename } from "node:path";
import type { UnboundRegistration } from "../../model/model.js";
import type { TextFile } from "../options.js";
import type { SdkPlan } from "../plan/plan.js";
import { descendants } from "../plan/tree.js";
import { commentLines, markdownCode, stringLiteral } from "../text/escape.js";
import { memberName } from "../text/identifiers.js";
import { call, layOut, LINE_WIDTH, objectType } from "../text/layout.js";
import { render } from "../text/templates.js";
import { DeclarationMap, withoutMarks } from "./source-map.js";
import { Symbols } from "./symbols.js";
import { wrap } from "./tsdoc.js";
import { ViewBuilder } from "./views.js";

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
      declarations: [
        ...[...plan.unions.values()].map((union) => builder.union(union, plan.root)),
        ...builder.body(plan.root, 0),
      ],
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
