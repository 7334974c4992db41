import { basename, dirname, join } from "node:path";
import { addSegment, GenMapping, toEncodedMap } from "@jridgewell/gen-mapping";
import type { SourceLocation } from "../../model/diagnostic.js";
import type { Declared } from "../../model/model.js";
import type { SdkPlan } from "../plan/plan.js";
import { descendants } from "../plan/tree.js";
import type { Code } from "../text/layout.js";
import { contains, relativePath } from "../text/paths.js";

/** No escaped text holds a NUL. */
const FENCE = "\0";

/** Collects which declared name stands for which C++ line, for go-to-definition. */
export class DeclarationMap {
  private readonly targets: (SourceLocation | undefined)[] = [];
  private readonly project: string;

  constructor(
    plan: SdkPlan,
    private readonly outDirectory: string,
  ) {
    const registrations = descendants(plan.root).flatMap((node) => [
      node.function?.model.location,
      node.class?.model.reflected ? node.class.model.location : undefined,
      node.module?.model.location,
    ]);
    this.project = registrations.reduce((folder, location) => {
      while (location && !contains(folder, location.file) && folder !== dirname(folder)) {
        folder = dirname(folder);
      }
      return folder;
    }, outDirectory);
  }

  /**
   * `name`, marked as standing for `declared`. Installed headers outside the project are no
   * target, because the way to them differs from one checkout to the next.
   */
  mark(name: string, declared?: Declared): Code {
    const places = [declared?.definition, declared?.location];
    this.targets.push(places.find((place) => place && contains(this.project, place.file)));
    return [{ anchor: `${FENCE}${this.targets.length - 1}${FENCE}` }, name];
  }

  /** The source map that the marks make, for declarations at `path` in the SDK. */
  encode(marked: string, path: string): string {
    const file = basename(path);
    const folder = dirname(join(this.outDirectory, path));
    const mapping = new GenMapping({ file });
    marked.split("\n").forEach((markedLine, line) => {
      const [before = "", index] = markedLine.split(FENCE);
      // tsserver takes the next mapping when there is none at a position, so every other line
      // that declares something needs one that leads nowhere.
      if (/^\s*[^\s/*]/.test(before)) addSegment(mapping, line, 0);
      const target = index === undefined ? undefined : this.targets[Number(index)];
      if (target) {
        const source = relativePath(folder, target.file);
        addSegment(mapping, line, before.length, source, target.line - 1, target.column - 1);
      }
    });
    const { version, sources, names, mappings } = toEncodedMap(mapping);
    return `${JSON.stringify({ version, file, sourceRoot: "", sources, names, mappings })}\n`;
  }
}

export function withoutMarks(marked: string): string {
  return marked.replace(new RegExp(`${FENCE}\\d+${FENCE}`, "g"), "");
}
