import type { SdkPlan } from "./plan/plan.js";
import { memberName } from "./text/identifiers.js";
import { layOut, object } from "./text/layout.js";
import { render } from "./text/templates.js";

/**
 * A module that exports the SDK from `source`. It spells out the names, because Node does not find
 * those behind an `export *` when an ES module imports TypeScript that runs as CommonJS.
 */
export function entrySource({ root }: SdkPlan, source: string, { types = false } = {}): string {
  const names = ["load", ...root.children.keys()].map(memberName);
  return render("entry", {
    exports: layOut(["export ", object(names), ` from "${source}";`], 0),
    types: types && source,
  });
}
