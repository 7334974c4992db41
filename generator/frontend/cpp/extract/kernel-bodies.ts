// Instantiating a CUTLASS kernel takes minutes, and no binding depends on a kernel's body.
import { readFileSync } from "node:fs";
import { blankNonCode, directivesOf, isInclude } from "../../../toolchain/directives.js";
import type { ByteRange, Cursor, ParseOptions, TranslationUnit } from "../clang/index.js";

/** Options that parse the unit again with the bodies of its `__global__` templates blanked out. */
export function withoutKernelBodies(unit: TranslationUnit, fromStart: ParseOptions): ParseOptions {
  const bodies = unit.compilerArguments.includes("cuda") ? kernelBodiesIn(unit.cursor) : [];
  const isPrecompiled = bodies.some(({ file }) => unit.options.precompiledFiles?.includes(file));
  const options = isPrecompiled ? fromStart : unit.options;
  const texts: Record<string, Buffer> = {};
  for (const { file, start, end } of bodies) {
    const text = (texts[file] ??= Buffer.from(options.unsaved?.[file] ?? readFileSync(file)));
    text.write(emptied(text.toString("latin1", start, end)), start, "latin1");
  }
  return { ...options, unsaved: { ...options.unsaved, ...texts } };
}

function kernelBodiesIn(scope: Cursor): ByteRange[] {
  return scope.children.flatMap((child) => {
    if (child.isInSystemHeader) return [];
    if (child.kind === "Namespace") return kernelBodiesIn(child);
    if (child.kind !== "FunctionTemplate") return [];
    const isKernel = child.children.some(({ kind }) => kind === "attribute(global)");
    return (isKernel && child.body?.extent) || [];
  });
}

/** Keeps the directives, and every position. A body that a macro or a header writes stays whole. */
function emptied(body: string): string {
  const code = blankNonCode(body);
  // A pragma such as `unroll` needs the statement after it.
  const directives = directivesOf(code).filter(
    ({ keyword, operand }) => keyword !== "pragma" || /^\s*(\w+_macro|pack)\b/.test(operand),
  );
  if (!/^\{[^]*\}$/.test(body) || directives.some(isInclude)) return body;
  const blank = (start: number, end: number): string =>
    body.slice(start, end).replace(/[^\r\n\\]|\\(?!\r?\n)/g, " ");
  let [result, done] = ["{", 1];
  for (const { start, end } of directives) {
    const hash = code.lastIndexOf("#", start);
    result += blank(done, hash) + body.slice(hash, end);
    done = end;
  }
  return done < body.length ? `${result}${blank(done, body.length - 1)}}` : body;
}
