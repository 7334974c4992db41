import { writeFileSync } from "node:fs";
import type { TranslationUnit } from "../../clang/index.js";
import type { Outline } from "../../clang/outline.js";
import { extractUnit } from "../../extract/extract-unit.js";
import { succeeds } from "../../../../support/attempt.js";
import type { Cache } from "../../../../support/cache.js";
import { digest } from "../../../../support/digest.js";
import { FileView } from "../../../../support/file-view.js";
import { textOf } from "../layers/layer.js";
import { log, type Parser } from "./parser.js";
import type { BuiltHeader, HeaderTask, Unfit } from "./tasks.js";

/** The cache has no room, which is the fault of no file. */
const UNWRITABLE: Unfit = { unfit: [] };

/** Precompiles a layer into the cache. */
export function buildHeader(
  { key, arguments: flags, layer, below }: HeaderTask,
  parser: Parser,
  cache: Cache,
): BuiltHeader | Unfit {
  const path = cache.attachment(key, "pch");
  const source = cache.attachment(key, "h");
  const outline = cache.attachment(key, "outline");
  if (!succeeds(() => writeFileSync(source, textOf(layer)))) return UNWRITABLE;
  const options = { precompiledHeader: below?.path, forSerialization: true };
  return parser.parse(source, flags, options, (unit, snapshot) => {
    const parsed = parser.outline(unit);
    const obstacles = obstaclesIn(unit);
    if (obstacles.length > 0) {
      const files = [...new Set(obstacles.filter((file) => file !== undefined))];
      log("not precompiling %s", files.join(", "));
      return { unfit: withIncluders(files, parsed.outline) };
    }
    const saved = unit.save(path) && succeeds(() => writeFileSync(outline, JSON.stringify(parsed)));
    if (!saved) return UNWRITABLE;
    const inputs = snapshot(unit.includes().filter((file) => file !== source));
    const own = new FileView().snapshot([path, source, outline], Infinity);
    const header = { path, source, outline, own, inputs: digest(inputs) };
    cache.write(header.inputs, inputs);
    cache.write(key, header);
    return header;
  });
}

/**
 * The file, where it is known, of each error and of each thing that registers: extraction does not
 * look into a layer.
 */
function obstaclesIn(unit: TranslationUnit): (string | undefined)[] {
  const errors = unit.errors();
  if (errors.length > 0) return errors.map(({ position }) => position?.file);
  const { registrations, diagnostics, calls } = extractUnit(unit);
  return [...registrations, ...diagnostics]
    .map(({ location }) => location?.file)
    .concat(calls.map(() => undefined));
}

/** Adds the files that include them, under conditions too. */
function withIncluders(files: string[], outline: Outline): string[] {
  const found = new Set(files);
  for (const target of found) {
    for (const [file, { includes }] of Object.entries(outline.files)) {
      if (includes.some((include) => include.file === target)) found.add(file);
    }
  }
  return [...found];
}
