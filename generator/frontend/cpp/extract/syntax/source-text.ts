import type { Cursor, TranslationUnit } from "../../clang/index.js";

const textsByUnit = new WeakMap<TranslationUnit, Map<string, string>>();

/** A node's source as it is written, with macros not expanded. */
export function textOf({ unit, extent }: Cursor): string {
  return extent ? fileText(unit, extent.file).slice(extent.start, extent.end) : "";
}

/** One character for each byte, so that the compiler's offsets hold. */
export function fileText(unit: TranslationUnit, file: string): string {
  const texts = textsByUnit.get(unit) ?? new Map<string, string>();
  textsByUnit.set(unit, texts);
  const text = texts.get(file) ?? Buffer.from(unit.contents(file) ?? []).toString("latin1");
  texts.set(file, text);
  return text;
}
