import { join, parse } from "node:path";
import { buildLibrary, type BuiltLibrary } from "../toolchain/compile/library.js";
import { InputError, type Diagnostic } from "../model/diagnostic.js";
import { requireOut } from "./pipeline/generate.js";
import { librariesWithSources, refreshShims } from "./pipeline/model.js";
import { generateSdk } from "./generate.js";
import { counted, shown, type Outcome } from "./reporter.js";
import { projectOf, runOptionsOf, type Request } from "./request.js";

export async function build(request: Request): Promise<Outcome> {
  const project = await projectOf(request);
  requireOut(project);
  await refreshShims(project);
  const built: BuiltLibrary[] = [];
  for (const library of await librariesWithSources(project)) {
    const { sourceFiles: sources, files } = library;
    const name = library.name ?? parse(sources[0] ?? "").name;
    const file = files.at(-1) ?? join(project.folder, "build", `lib${name}.so`);
    if (files.length === 0) files.push(file);
    built.push(await buildLibrary(library, { file, sources }, runOptionsOf(request, "compiling")));
  }

  const warnings: Diagnostic[] = built.flatMap(({ diagnostics }) => diagnostics);
  const generated = await generateSdk(project, request).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError([...warnings, ...error.diagnostics]) : error;
  });
  return {
    diagnostics: [...warnings, ...generated.diagnostics],
    text: [...built.map(summary), generated.text].join("\n"),
    data: { built: built.map(({ diagnostics, ...facts }) => facts), ...generated.data },
  };
}

function summary({ file, compiled, linked }: BuiltLibrary): string {
  if (!linked) return `${shown(file)} is up to date`;
  return `Built ${shown(file)}: ${counted(compiled.length, "source")} compiled`;
}
