import { describeUnbound } from "../declarations/declarations.js";
import { entrySource } from "../entry.js";
import type { CopiedFile, PackageOptions, TextFile } from "../options.js";
import type { SdkPlan } from "../plan/plan.js";
import { markdownCode, markdownText, stringLiteral } from "../text/escape.js";
import { render } from "../text/templates.js";
import { manifest } from "./manifest.js";
import { referenceSections } from "./reference.js";

/**
 * What a package holds beside its code and declarations. The code is CommonJS with an ES
 * module in front, so that `require` and `import` in one process see the same classes.
 */
export function packageMetadata(
  plan: SdkPlan,
  options: PackageOptions,
  copies: CopiedFile[],
): TextFile[] {
  const readme = render("package/README.md", {
    title: markdownCode(options.name),
    name: options.name,
    libraries: plan.libraries.map(markdownCode).join(", "),
    bundlesLibraries: options.bundleLibraries,
    bundlesTvmFfi: options.bundleTvmFfi !== undefined,
    sections: referenceSections(plan),
    unbound: plan.unbound.map((entry) => markdownText(describeUnbound(entry).replace(/\s+/g, " "))),
  });
  return [
    { path: "index.mjs", text: entrySource(plan, "./index.js") },
    { path: "index.d.mts", text: render("package/index.d.mts", {}) },
    { path: "package.json", text: manifest(plan.libraries, options, copies) },
    { path: "README.md", text: readme },
  ];
}

/** Adds to a package's entry the paths of its native files, in a form that file tracers read. */
export function withTracedFiles(javaScript: TextFile[], copies: CopiedFile[]): TextFile[] {
  if (copies.length === 0) return javaScript;
  const paths = copies.map(({ path }) => stringLiteral(path));
  const traced = render("package/traced-files.js", { paths });
  return javaScript.map(({ path, text }) => ({
    path,
    text: path === "index.js" ? `${text}\n${traced}` : text,
  }));
}
