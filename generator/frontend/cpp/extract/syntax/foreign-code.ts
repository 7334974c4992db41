// Skipping the system headers saves most of the work, but a project's own may come by `-isystem`
// too, as those of CMake's imported targets do. They are told by leading to TVM-FFI.
import { basename } from "node:path";
import { groupBy } from "../../../../model/collections.js";
import { isInside } from "../../../../support/real-path.js";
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

/** Includes are matched by file name, which can only make more headers count. */
function testFor(unit: TranslationUnit): (file: string) => boolean {
  const folders = valuesOf(unit.compilerArguments, "-I", "-iquote", "-isystem");
  const byName = groupBy(
    unit.includes().filter((file) => isInside(file, folders)),
    (file) => basename(file),
  );
  const verdicts = new Map<string, boolean>();

  function search(start: string): boolean {
    const reached = new Set([start]);
    for (const file of reached) {
      if (verdicts.get(file) === false) continue;
      const text = fileText(unit, file);
      if (TVM_FFI.test(text)) return true;
      for (const [, name = ""] of text.matchAll(INCLUDE)) {
        byName.get(basename(fromLatin1(name)))?.forEach((header) => reached.add(header));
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
