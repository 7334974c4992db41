import type { Clang, ClangDiagnostic } from "../../frontend/cpp/clang/index.js";
import { errorsOf } from "../../frontend/cpp/extract/errors/classify.js";
import { extractUnit } from "../../frontend/cpp/extract/extract-unit.js";
import type { AmbiguousName } from "../../frontend/cpp/extract/unit-facts.js";
import type { TranslationUnitSpec } from "../../toolchain/index.js";
import { toBuffer, type Bytes } from "./byte-edits.js";

export interface Reparse {
  errors: ClangDiagnostic[];
  /** Those in the edited file. */
  findings: AmbiguousName[];
}

/** Parses the units that read one file, with other contents in that file's place. */
export class Reparser {
  constructor(
    private readonly clang: Clang,
    readonly units: TranslationUnitSpec[],
    readonly file: string,
  ) {}

  parse(bytes: Bytes): Reparse {
    const all: Reparse = { errors: [], findings: [] };
    for (const spec of this.units) {
      const unsaved = { [this.file]: toBuffer(bytes) };
      const unit = this.clang.parse(spec.file, spec.arguments, { unsaved });
      try {
        const errors = errorsOf(unit);
        const findings = errors.length > 0 ? extractUnit(unit).findings : [];
        all.errors.push(...errors);
        all.findings.push(...findings.filter(({ range }) => range?.file === this.file));
      } finally {
        unit.dispose();
      }
    }
    return all;
  }
}
