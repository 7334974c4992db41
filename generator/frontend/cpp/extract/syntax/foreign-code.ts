// Skipping the system headers saves most of the work, but a project's own may come by `-isystem`
// too, as those of CMake's imported targets do. They are told by leading to TVM-FFI.
import { basename, dirname, resolve } from "node:path";
import { groupBy } from "../../../../model/collections.js";
import { isInside, realPath } from "../../../../support/real-path.js";
import { fromLatin1 } from "../../../../toolchain/directives.js";
import { valuesOf } from "../../../../toolchain/flag-table.js";
import type { Cursor, TranslationUnit } from "../../clang/index.js";
import { fileText } from "./source-text.js";

const TVM_FFI = /TVM_FFI_|tvm\/ffi\//;
const INCLUDE = /#\s*include\s*[<"]([^>"\n]+)/g;

const testsByUnit = new WeakMap<TranslationUnit, (file: string) => boolean>();

/** Whether a declaration is in a system header that knows nothing of TVM-FFI. */
export function isForeign(declaration: Cursor): boolean {
  if (!declaration.isInSystemHeader) return false;
  const { unit, expansionPosition } = declaration;
  const leadsToTvmFfi = testsByUnit.get(unit) ?? testFor(unit);
  testsByUnit.set(unit, leadsToTvmFfi);
  return !expansionPosition || !leadsToTvmFfi(expansionPosition.file);
}

/** An include may lead to any folder's header of that name, which can only make more count. */
function testFor(unit: TranslationUnit): (file: string) => boolean {
  const folders = valuesOf(unit.compilerArguments, "-I", "-iquote", "-isystem");
  const byName = groupBy(
    unit.includes().filter((file) => isInside(file, folders)),
    (file) => basename(file),
  );
  const verdicts = new Map<string, boolean>();

  function headersNamed(name: string, includer: string): string[] {
    const candidates = byName.get(basename(name));
    if (!candidates) return [];
    const paths = [dirname(includer), ...folders].map((folder) => realPath(resolve(folder, name)));
    return candidates.filter((header) => paths.includes(realPath(header)));
  }

  function search(start: string): boolean {
    const reached = new Set([start]);
    for (const file of reached) {
      if (verdicts.get(file) === false) continue;
      const text = fileText(unit, file);
      if (TVM_FFI.test(text)) return true;
      for (const [, name = ""] of text.matchAll(INCLUDE)) {
        for (const header of headersNamed(fromLatin1(name), file)) reached.add(header);
      }
    }
    for (const file of reached) verdicts.set(file, false);
    return false;
  }

  return (file) => {
    if (!verdicts.has(file)) verdicts.set(file, search(file));
    return verdicts.get(file) === true;
  };
}
