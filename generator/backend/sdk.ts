import { sortedBy } from "../model/collections.js";
import { hasErrors } from "../model/diagnostic.js";
import type { Model } from "../model/model.js";
import { bindingsSource } from "./bindings/bindings.js";
import { compile } from "./compiler.js";
import { Declarations } from "./declarations/declarations.js";
import { entrySource } from "./entry.js";
import type { EmitOptions, EmitResult } from "./options.js";
import { locateNativeFiles } from "./package/native-files.js";
import { packageMetadata, withTracedFiles } from "./package/package.js";
import { planSdk } from "./plan/plan.js";
import { relativePath } from "./text/paths.js";
import { render } from "./text/templates.js";

export function buildSdk(model: Model, options: EmitOptions): EmitResult {
  const { plan, diagnostics } = planSdk(model, options);
  if (hasErrors(diagnostics)) return { files: [], diagnostics };

  const native = locateNativeFiles(plan.libraries, options);
  const declarations = new Declarations(plan, options.outDirectory);
  const api = declarations.source("api.ts", "./bindings.js");
  const modules = [
    {
      path: "bindings.ts",
      text: bindingsSource(plan, { ...native, packageRoot: packageRootOf(options) }),
    },
    {
      path: "index.ts",
      text: entrySource(plan, options.package ? "./bindings.js" : "./typed.js", { types: true }),
    },
    ...(options.package ? [] : [{ path: "typed.ts", text: render("typed.ts", {}) }]),
  ];
  const format = options.package ? "commonjs" : (options.project?.type ?? "module");
  const { javaScript, diagnostics: errors } = compile(modules, [api], format);
  if (errors.length > 0) return { files: [], diagnostics: [...diagnostics, ...errors] };

  // Editors follow a declaration map only from a .d.ts, and tsc copies no .d.ts to its outDir, so
  // a folder has both forms. The .d.ts lies deeper, because tsc names a type in the declarations
  // that it writes by the shortest path that exports it.
  const files = options.package
    ? [
        ...packageMetadata(plan, options.package, native.copies),
        ...withTracedFiles(javaScript, native.copies),
        ...declarations.mapped("index.d.ts"),
      ]
    : [...modules, ...javaScript, api, ...declarations.mapped("editor/api.d.ts", "../api.js")];
  return { files: sortedBy([...files, ...native.copies], ({ path }) => path), diagnostics };
}

function packageRootOf({ project, outDirectory, libraryFiles }: EmitOptions): string | undefined {
  const hasFiles = Object.values(libraryFiles).some((files) => files.length > 0);
  return project && hasFiles ? relativePath(outDirectory, project.folder) : undefined;
}
