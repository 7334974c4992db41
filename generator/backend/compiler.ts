import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import type { Diagnostic as CompilerDiagnostic, SourceFile } from "ts-morph";
import type { Diagnostic } from "../model/diagnostic.js";
import type { ModuleFormat, TextFile } from "./options.js";

// An import would first scan all of the compiler's source for the names that it exports.
const require = createRequire(import.meta.url);
const { Project, ts } = require("ts-morph") as typeof import("ts-morph");

const RUNTIME = dirname(require.resolve("@ffi-gen/runtime/package.json"));
/** The SDK is compiled in memory, in a folder of its own, so that no user's setting affects it. */
const FOLDER = "/ffi-gen-sdk";

/** Shared between runs, so that --watch parses the language's and the runtime's types only once. */
const project = new Project({
  compilerOptions: {
    target: ts.ScriptTarget.ES2022,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    lib: ["lib.es2020.d.ts"],
    types: [],
    paths: { "@ffi-gen/runtime/v1": [join(RUNTIME, "dist/v1.d.ts")] },
    strict: true,
    noUnusedLocals: true,
    isolatedModules: true,
    esModuleInterop: false,
    newLine: ts.NewLineKind.LineFeed,
  },
});

/**
 * Type-checks an SDK against the runtime that is installed with the generator, and compiles the
 * modules that run. `declarations` are only checked.
 */
export function compile(
  modules: TextFile[],
  declarations: TextFile[],
  format: ModuleFormat,
): { javaScript: TextFile[]; diagnostics: Diagnostic[] } {
  const module = format === "module" ? ts.ModuleKind.ES2022 : ts.ModuleKind.CommonJS;
  project.compilerOptions.set({ module });
  const add = ({ path, text }: TextFile): SourceFile =>
    project.createSourceFile(join(FOLDER, path), text);
  const running = modules.map(add);
  const sources = [...declarations.map(add), ...running];
  try {
    const program = project.getProgram();
    // Asking file by file skips the language's and the runtime's declarations.
    const diagnostics = sources.flatMap((source) =>
      [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map(
        (error) => describeError(source, error),
      ),
    );
    const javaScript = running
      .flatMap((targetSourceFile) => project.emitToMemory({ targetSourceFile }).getFiles())
      .map(({ filePath, text }) => ({ path: relative(FOLDER, filePath), text }));
    return { javaScript, diagnostics };
  } finally {
    for (const source of sources) project.removeSourceFile(source);
  }
}

function describeError(source: SourceFile, error: CompilerDiagnostic): Diagnostic {
  const line = error.getLineNumber() ?? 1;
  const place = `${relative(FOLDER, source.getFilePath())}:${line}`;
  const message = ts.flattenDiagnosticMessageText(error.compilerObject.messageText, "\n  ");
  return {
    severity: "error",
    code: "sdk-does-not-compile",
    message: `the SDK would not compile: ${message}`,
    notes: [{ message: `${place}: ${source.getFullText().split("\n")[line - 1]?.trim()}` }],
    remedy:
      "Check the config's overrides and contracts for this declaration, or exclude it. " +
      "If it has none, this is a bug in ffi-gen: please report it.",
  };
}
