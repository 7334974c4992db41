import { statSync } from "node:fs";
import { inputError, type Diagnostic } from "../../../model/diagnostic.js";
import type { Plan, TranslationUnitSpec } from "../../../toolchain/plan.js";
import { limit, MIB } from "../../../support/limits.js";
import { whyUnreadable } from "../../../support/text-file.js";
import type { Failure } from "./workers/tasks.js";

const FAILURES = {
  "refused-flags": {
    lead: "libclang rejects these flags:",
    remedy:
      "Correct that after --, in the config or in compile_commands.json. A newer libclang may know it.",
  },
  "parser-crash": {
    lead: "the parser crashed on this file:",
    remedy:
      "Check that a compiler accepts the file, try a newer libclang (FFI_GEN_LIBCLANG), or leave the file out.",
  },
  "parse-time-limit": {
    lead: "parsing this file took longer than the limit of",
    remedy: "Leave the file out, or raise FFI_GEN_MAX_PARSE_SECONDS.",
  },
  "parse-memory-limit": {
    lead: "parsing this file took more memory than the limit of",
    remedy: "Leave the file out, or raise FFI_GEN_MAX_PARSE_MIB.",
  },
};
const MISSING_CUDA_HEADER = /'(cuda|cublas|curand|cub\/|thrust\/)[^']*' file not/;
/** The standard library's headers have no extension, and the C library's come from its wrappers. */
const MISSING_STANDARD_HEADER =
  /^'([a-z_]+|bits\/.*|(assert|features|math|std\w+|string|wchar)\.h)' file not/;

/** The error for a source that cannot be parsed at all, if there is one. */
export function checkSource(file: string): Diagnostic | undefined {
  const reject = (code: string, why: string, remedy: string): Diagnostic => ({
    severity: "error",
    code,
    message: `cannot read ${file}: ${why}`,
    remedy,
  });
  const most = limit("FFI_GEN_MAX_SOURCE_MIB");
  const why = whyUnreadable(file);
  if (why) return reject("unreadable-source", why, "Check its path and its permissions.");
  if (statSync(file).size <= most * MIB) return undefined;
  const remedy = "Leave the file out, or raise FFI_GEN_MAX_SOURCE_MIB.";
  return reject("source-size-limit", `it is over the limit of ${most} MiB for a source`, remedy);
}

/** A libclang that cannot be opened is not the file's error, so that throws. */
export function describeFailure(
  { failure, detail }: Failure,
  file: string,
  plan: Plan,
): Diagnostic {
  if (failure === "unusable-libclang") {
    throw inputError({
      code: failure,
      message: `cannot use ${plan.libclang.library} as libclang: ${detail}`,
      remedy: "Install it again, or set FFI_GEN_LIBCLANG to another, of version 18 or newer.",
    });
  }
  const { lead, remedy } = FAILURES[failure];
  const message = `${lead} ${detail}`;
  return {
    severity: "error",
    code: failure,
    message,
    remedy,
    location: { file, line: 1, column: 1 },
  };
}

/** Adds what the plan knows: that the unit's flags are borrowed, or why a header is missing. */
export function withToolchainAdvice(
  diagnostics: Diagnostic[],
  unit: TranslationUnitSpec,
): Diagnostic[] {
  const explained = diagnostics.map((each) =>
    each.severity === "error" ? explain(each, unit) : each,
  );
  return unit.warning ? [unit.warning, ...explained] : explained;
}

function explain(error: Diagnostic, unit: TranslationUnitSpec): Diagnostic {
  const { missingStandardHeaders, missingCuda } = unit;
  if (/byte order mark detected/.test(error.message)) {
    return { ...error, remedy: "Save the file as UTF-8. Compilers do not read UTF-16." };
  }
  if (missingStandardHeaders && MISSING_STANDARD_HEADER.test(error.message)) {
    return {
      ...error,
      message: `${error.message}: the toolchain that the flags choose has no C++ standard headers`,
      remedy: "Install that toolchain's C++ headers, or correct the flags that choose it.",
      notes: [{ message: `Tried: ${missingStandardHeaders.tried.join(", ")}` }],
    };
  }
  if (missingCuda && (unit.language === "cuda" || MISSING_CUDA_HEADER.test(error.message))) {
    const message = `CUDA's headers were not found. Tried: ${missingCuda.tried.join(", ")}`;
    return {
      ...error,
      remedy:
        `${error.remedy ?? ""} If the file needs CUDA's headers: ${missingCuda.remedy}`.trim(),
      notes: [...(error.notes ?? []), { message }],
    };
  }
  return error;
}
