import type { Diagnostic } from "../../model/diagnostic.js";
import type { Comparison } from "./pairing.js";
import { isMismatch, type VerifyReport } from "./verify.js";

export const METADATA_REMEDY =
  "Typed exports have metadata when compiled with -DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1.";

const ONE_SIDED = {
  "not-in-library": {
    message: "is in the sources, but not in the library",
    remedy: "Rebuild the library, or read the sources with the flags that built it.",
  },
  "not-in-sources": {
    message: "is in the library, but not in the sources",
    remedy: "Add the file that registers it; if a dependency does, name that library first.",
  },
};

/** A diagnostic for each mismatch (an error), and for all that was not compared (a warning). */
export function verifyDiagnostics({
  comparisons,
}: Pick<VerifyReport, "comparisons">): Diagnostic[] {
  return comparisons.flatMap(({ kind, name, status, detail, location }): Diagnostic[] => {
    const about = (severity: Diagnostic["severity"], message: string, remedy?: string) => [
      {
        severity,
        code: `verify-${status}`,
        message: `${kind} ${name} ${message}`,
        ...(location && { location }),
        ...(remedy && { remedy }),
      },
    ];
    switch (status) {
      case "agrees":
      case "untyped":
        return [];
      case "unchecked":
        return about(
          "warning",
          `is unchecked: ${detail}`,
          kind === "export" ? METADATA_REMEDY : undefined,
        );
      case "unbound":
        return about("warning", `is unbound: ${detail}`);
      case "differs":
        return about("error", `differs: ${detail}`, ONE_SIDED["not-in-library"].remedy);
      default:
        return about("error", ONE_SIDED[status].message, ONE_SIDED[status].remedy);
    }
  });
}

/** One line of counts. */
export function summarizeVerifyReport({ comparisons }: VerifyReport): string {
  const count = (status: Comparison["status"]): number =>
    comparisons.filter((each) => each.status === status).length;
  return [
    `${count("agrees")} agree`,
    `${count("untyped")} untyped in C++ too`,
    `${count("unchecked")} unchecked`,
    `${count("unbound")} unbound`,
    `${comparisons.filter(isMismatch).length} mismatched`,
  ].join(", ");
}
