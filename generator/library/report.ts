import type { Diagnostic } from "../model/diagnostic.js";
import type { Comparison } from "./pairing.js";
import { isMismatch, type VerifyReport } from "./verify.js";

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
export function verifyDiagnostics({ comparisons }: VerifyReport): Diagnostic[] {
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
      case "unbound":
        return about("warning", `is ${status}: ${detail}`);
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

/** Every finding on a line, errors last, then each remedy once, then the counts. */
export function formatVerifyReport(report: VerifyReport): string {
  const diagnostics = verifyDiagnostics(report);
  const lines = ["warning", "error"]
    .flatMap((wanted) => diagnostics.filter(({ severity }) => severity === wanted))
    .map(({ location, severity, message }) => {
      const place = location ? `${location.file}:${location.line}:${location.column}: ` : "";
      return `${place}${severity}: ${message}`;
    });
  const remedies = new Set(diagnostics.flatMap(({ remedy }) => remedy ?? []));
  if (report.comparisons.some(({ kind, status }) => kind === "export" && status === "unchecked")) {
    remedies.add(
      "Exports have metadata when compiled with -DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1.",
    );
  }
  return [...lines, ...remedies, summarizeVerifyReport(report)].join("\n");
}
