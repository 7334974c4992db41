import { sortedBy } from "../model/collections.js";
import { hasErrors } from "../model/diagnostic.js";
import type { Model } from "../model/model.js";
import { bindingsSource } from "./bindings/bindings.js";
import { typeCheck } from "./compiler.js";
import { declarationFiles } from "./declarations/declarations.js";
import { entrySource } from "./entry.js";
import type { EmitOptions, EmitResult } from "./options.js";
import { locateNativeFiles } from "./package/native-files.js";
import { packageFiles } from "./package/package.js";
import { planSdk } from "./plan/plan.js";
import { render } from "./text/templates.js";

export function buildSdk(model: Model, options: EmitOptions): EmitResult {
  const { plan, diagnostics } = planSdk(model, options);
  if (hasErrors(diagnostics)) return { files: [], diagnostics };

  const native = locateNativeFiles(plan.libraries, options);
  const bindings = { path: "bindings.ts", text: bindingsSource(plan, native) };
  const modules = options.package ? { module: "index" } : { module: "api", values: "bindings" };
  const declarations = declarationFiles(plan, options.outDirectory, modules);
  const entry = options.package
    ? []
    : [
        { path: "index.ts", text: entrySource(plan, "./typed.js") },
        { path: "typed.ts", text: render("typed.ts", {}) },
      ];

  diagnostics.push(...typeCheck([...entry, ...declarations, bindings]));
  if (hasErrors(diagnostics)) return { files: [], diagnostics };

  const code = options.package
    ? packageFiles(plan, bindings.text, options.package, native.copies)
    : [...entry, bindings];
  const files = [...code, ...declarations, ...native.copies];
  return { files: sortedBy(files, ({ path }) => path), diagnostics };
}
