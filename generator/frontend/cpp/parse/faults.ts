import { accessSync, constants, statSync } from "node:fs";
import { inputError, type Diagnostic } from "../../../model/diagnostic.js";
import type { Plan, TranslationUnitSpec } from "../../../toolchain/plan.js";
import { limit, MIB } from "../../../support/limits.js";
import type { Failure } from "./workers/tasks.js";

const FAILURES = {
  "refused-flags": {
    lead: "libclang refuses to read this file with",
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

/** Why a source is refused before any parse, if it is. */
export function refusalOf(file: string): Diagnostic | undefined {
  const refuse = (code: string, why: string, remedy: string): Diagnostic => ({
    severity: "error",
    code,
    message: `cannot read ${file}: ${why}`,
    remedy,
  });
  const most = limit("FFI_GEN_MAX_SOURCE_MIB");
  try {
    accessSync(file, constants.R_OK);
    const status = statSync(file);
    if (!status.isFile()) return refuse("unreadable-source", "it is not a file", "Leave it out.");
    if (status.size <= most * MIB) return undefined;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const why = code === "ENOENT" ? "it does not exist" : `the system answered ${code}`;
    return refuse("unreadable-source", why, "Check its path and its permissions.");
  }
  const remedy = "Leave the file out, or raise FFI_GEN_MAX_SOURCE_MIB.";
  return refuse("source-size-limit", `it is over the limit of ${most} MiB for a source`, remedy);
}

/** A libclang that cannot be opened is no fault of the file, so that throws. */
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

/** Puts the likeliest cause into the errors of a unit that needs CUDA where there is none. */
export function blameMissingCuda(
  diagnostics: Diagnostic[],
  unit: TranslationUnitSpec,
  { missingCuda }: Plan,
): Diagnostic[] {
  return diagnostics.map((diagnostic) => {
    const needsCuda = isCuda(unit) || MISSING_CUDA_HEADER.test(diagnostic.message);
    if (!missingCuda || !needsCuda || diagnostic.severity !== "error") return diagnostic;
    const message = `CUDA's headers were not found. Tried: ${missingCuda.tried.join(", ")}`;
    return {
      ...diagnostic,
      remedy:
        `${diagnostic.remedy ?? ""} If the file needs CUDA's headers: ${missingCuda.remedy}`.trim(),
      notes: [...(diagnostic.notes ?? []), { message }],
    };
  });
}

export function isCuda(unit: TranslationUnitSpec): boolean {
  return unit.arguments.includes("--cuda-host-only");
}
