import type { Project } from "../config/project.js";
import { summarizeSdk } from "./generate.js";
import type { BuiltLibrary } from "./pipeline/build-library.js";
import { buildProject } from "./pipeline/build.js";
import { counted, shown, type Outcome } from "./reporter.js";
import { projectOf, runOptionsOf, type Request } from "./request.js";

const UNDER_SANITIZER =
  'Run it with: LD_PRELOAD="$(c++ -print-file-name=libasan.so) libstdc++.so.6" ' +
  "ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0 node PROGRAM";

export async function build(request: Request): Promise<Outcome> {
  return buildSdk(await projectOf(request), request);
}

export async function buildSdk(
  project: Project,
  request: Request,
  onInputs?: (paths: string[]) => void,
): Promise<Outcome> {
  const { debug, sanitize, verify, watch } = request;
  const options = {
    ...runOptionsOf(request, "building"),
    debug,
    sanitize,
    verify,
    watch,
    onInputs,
  };
  const result = await buildProject(project, options);
  const { diagnostics, dependencies, ...data } = result;
  const lines = [...result.built.map(summarize), summarizeSdk(result)];
  return { diagnostics, data, text: [...lines, ...(sanitize ? [UNDER_SANITIZER] : [])].join("\n") };
}

function summarize({ file, compiled, linked }: BuiltLibrary): string {
  if (!linked) return `${shown(file)} is up to date`;
  return `Built ${shown(file)}: ${counted(compiled.length, "source")} compiled`;
}
