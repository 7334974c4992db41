import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openClang } from "../../generator/frontend/cpp/clang/index.js";
import { FileView } from "../../generator/support/file-view.js";
import { IncludeGraph } from "../../generator/frontend/cpp/parse/includes/include-graph.js";
import { IncludePath } from "../../generator/frontend/cpp/parse/includes/include-path.js";
import { Scanner } from "../../generator/frontend/cpp/parse/includes/scanner.js";
import { cover, textOf } from "../../generator/frontend/cpp/parse/layers/layer.js";
import { planReading } from "../../generator/toolchain/plan.js";
import { ratioRow, repeat, sum, type Row } from "../measure.js";
import { compilerParse } from "./compiler.js";
import { sampleOf, type Settings } from "./corpus.js";

/** The ratio of a run in which all cost nothing but clang's parse of each source's own text. */
export function ceiling(settings: Settings): Row[] {
  const { flags } = settings.corpus;
  const pairs = repeat(settings.rounds, (round): [number, number] => {
    const sample = sampleOf(settings, round);
    const scale = settings.corpus.files.length / sample.length;
    return [
      scale * sum(sample.map((file) => compilerParse(file, flags))),
      scale * sum(sample.map((file) => ownTextParse(file, flags, settings.scratch))),
    ];
  });
  return [ratioRow("compiler / clang on the sources' own text", undefined, pairs)];
}

/** The seconds that a file takes on a precompiled header of all that it includes. */
function ownTextParse(file: string, flags: string[], scratch: string): number {
  const plan = planReading([file], { includeDirectories: [], defines: [], flags });
  const args = plan.units[0]?.arguments ?? [];
  const clang = openClang(plan.libclang.library);
  const graph = new IncludeGraph(new IncludePath(args, plan, new Scanner(new FileView())));
  const [header, precompiledHeader] = [join(scratch, "all.h"), join(scratch, "all.pch")];
  writeFileSync(header, textOf(cover(graph.headersOf(file)).layer));
  const layer = clang.parse(header, args, { forSerialization: true });
  if (!layer.save(precompiledHeader)) throw new Error(`cannot precompile the headers of ${file}`);
  layer.dispose();

  const started = performance.now();
  clang.parse(file, args, { precompiledHeader }).dispose();
  return (performance.now() - started) / 1000;
}
