import type { Project } from "../../config/project.js";
import type { Comparison } from "../../frontend/binary/index.js";
import type { Diagnostic, InputError } from "../../model/diagnostic.js";
import type { LibraryModel } from "../../model/model.js";
import { isWanted } from "../../passes/selection.js";
import { openCache, type CacheOptions } from "../../support/cache.js";
import { digest, digestOfCode } from "../../support/digest.js";
import { FileView } from "../../support/file-view.js";

/** A mismatch, and the registered name that it is about. */
type Mismatch = Diagnostic & { subject: string };

/** Compares a library that was just built with the sources, as far as the SDK will cover them. */
export async function verifyBuilt(
  model: LibraryModel,
  files: string[],
  project: Project,
  options: CacheOptions,
): Promise<Diagnostic[]> {
  const cache = openCache(options);
  const view = new FileView();
  const stamps = files.map((file) => [file, view.stamp(file)]);
  const key = digest("verify", model, stamps, digestOfCode(["dist/frontend/binary"]));
  let mismatches = cache?.read<Mismatch[]>(key);
  if (!mismatches) {
    try {
      mismatches = await findMismatches(model, files);
    } catch (error) {
      // By name, since the bundled command and the modules that it loads each have the class.
      if ((error as Error).name !== "InputError") throw error;
      return (error as InputError).diagnostics.map(notVerified);
    }
    cache?.write(key, mismatches);
  }
  return mismatches.filter(({ subject }) => isWanted(subject, [model], project));
}

async function findMismatches(model: LibraryModel, files: string[]): Promise<Mismatch[]> {
  const binary = await import("../../frontend/binary/index.js");
  const { comparisons } = await binary.verifyLibrary(model, files, { callSetUps: false });
  return comparisons.filter(binary.isMismatch).flatMap((comparison) =>
    binary.verifyDiagnostics({ comparisons: [comparison] }).map((diagnostic) => ({
      ...diagnostic,
      severity: isCertain(comparison) ? "error" : "warning",
      subject: comparison.name,
      ...(comparison.status !== "not-in-sources" && { remedy: DIFFERENT_READING }),
    })),
  );
}

/**
 * Whether the SDK would be wrong wherever it runs. A registration can depend on the machine, and a
 * name that the SDK lacks, such as one from a linked archive, does no harm to the others.
 */
function isCertain({ status, kind }: Comparison): boolean {
  return status === "differs" || (status === "not-in-library" && kind === "export");
}

const DIFFERENT_READING =
  "Check what its registration depends on: a linker option, or a condition at load time. " +
  "`exclude` in the config leaves it out, and --no-verify skips this comparison.";

/** A build machine may well lack what the library needs to open, such as a GPU driver. */
function notVerified(cause: Diagnostic): Diagnostic {
  return { ...cause, severity: "warning", message: `the SDK is not verified: ${cause.message}` };
}
