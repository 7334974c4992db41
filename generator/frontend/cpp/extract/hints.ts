// Walking every body would cost more than the parse, so a body's text chooses whether it is looked
// into. What a call in it means is still decided by the call's declaration.
import type { Cursor, TranslationUnit } from "../clang/index.js";
import { REGISTERING_WORDS } from "./forms/index.js";

/** How projects name their own wrappers. */
const WRAPPERS = [
  /\b[Rr]egister\w*\s*[(<]/, // RegisterOps(
  /(?<![A-Z])(REGISTER|DEF|BIND|EXPORT)(_[A-Z0-9_]*)?\s*\(/, // MY_DEF( and BIND_KERNEL(
  /[.>]def(_\w+)?\(/, // builder.def(
];

const textsByUnit = new WeakMap<TranslationUnit, Map<string, string>>();

/** Whether the code names one of TVM-FFI's registering classes or functions itself. */
export function namesAForm(code: Cursor): boolean {
  return hasRegisteringWord(textOf(code));
}

/** Whether it does that, or seems to use a wrapper of one. */
export function hintsAtRegistering(code: Cursor): boolean {
  const text = textOf(code);
  return hasRegisteringWord(text) || WRAPPERS.some((wrapper) => wrapper.test(text));
}

function hasRegisteringWord(text: string): boolean {
  return REGISTERING_WORDS.some((word) => text.includes(word));
}

function textOf({ unit, extent }: Cursor): string {
  if (!extent) return "";
  const texts = textsByUnit.get(unit) ?? new Map<string, string>();
  textsByUnit.set(unit, texts);
  const text = texts.get(extent.file) ?? readText(unit, extent.file);
  texts.set(extent.file, text);
  return text.slice(extent.start, extent.end);
}

/** Whether a file is written for TVM-FFI, as no header of the platform is. */
export function mentionsTvmFfi(unit: TranslationUnit, file: string): boolean {
  return /TVM_FFI_|tvm\/ffi\//.test(readText(unit, file));
}

/** One character a byte, so that the compiler's offsets hold. */
function readText(unit: TranslationUnit, file: string): string {
  return Buffer.from(unit.contents(file) ?? []).toString("latin1");
}
