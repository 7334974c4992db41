import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type Handlebars from "handlebars";

const FOLDER = new URL("../../../templates/", import.meta.url);
// Views hold text that escape.ts has made safe for its place; none of it is HTML.
const OPTIONS = { noEscape: true, strict: true };

let templates: Map<string, Handlebars.TemplateDelegate> | undefined;

function loadTemplates(): Map<string, Handlebars.TemplateDelegate> {
  const handlebars = (createRequire(import.meta.url)("handlebars") as typeof Handlebars).create();
  const files = readdirSync(FOLDER, { recursive: true, encoding: "utf8" });
  const entries = files
    .filter((file) => file.endsWith(".hbs"))
    .map((file) => {
      const source = readFileSync(new URL(file, FOLDER), "utf8").replaceAll("\r\n", "\n");
      return [file.slice(0, -".hbs".length), handlebars.compile(source, OPTIONS)] as const;
    });
  handlebars.registerPartial(Object.fromEntries(entries));
  return new Map(entries);
}

/** Fills `templates/<name>.hbs`. Every template may use the others as partials. */
export function render(name: string, view: object): string {
  templates ??= loadTemplates();
  const template = templates.get(name);
  if (!template) throw new Error(`There is no template ${name}.`);
  return template(view).replace(/(?<! ) +$/gm, "");
}
