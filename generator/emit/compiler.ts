import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { SourceFile } from "ts-morph";
import type { Diagnostic } from "../model/diagnostic.js";
import type { TextFile } from "./options.js";

// An import would first scan all of the compiler's source for the names that it exports.
const require = createRequire(import.meta.url);
const { Project, ts } = require("ts-morph") as typeof import("ts-morph");

const RUNTIME = dirname(require.resolve("@ffi-gen/runtime/package.json"));
/** The SDK is checked in memory, as if it stood here, so that no user's setting bears on it. */
const FOLDER = join(RUNTIME, "sdk-under-check");

/** One for the process, so that under --watch the declarations around an SDK are parsed once. */
const project = new Project({
  skipFileDependencyResolution: true,
  compilerOptions: {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.ES2022,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    lib: ["lib.es2020.d.ts"],
    types: [],
    paths: { "@ffi-gen/runtime/v1": [join(RUNTIME, "dist/v1.d.ts")] },
    strict: true,
    noUnusedLocals: true,
    verbatimModuleSyntax: true,
    noEmit: true,
  },
});
let sources: SourceFile[] = [];

/** Type-checks emitted files against the runtime that is installed with the generator. */
export function typeCheck(files: TextFile[]): Diagnostic[] {
  for (const earlier of sources) earlier.forget();
  sources = files
    .filter(({ path }) => path.endsWith(".ts"))
    .map(({ path, text }) => project.createSourceFile(join(FOLDER, path), text));
  const program = project.getProgram().compilerObject;
  // Asking file by file spares checking the language's and the runtime's declarations.
  return sources.flatMap(({ compilerNode: file }) =>
    [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ messageText, start = 0 }): Diagnostic => {
        const { line } = file.getLineAndCharacterOfPosition(start);
        const place = `${file.fileName.slice(FOLDER.length + 1)}:${line + 1}`;
        const reason = ts.flattenDiagnosticMessageText(messageText, "\n  ");
        return {
          severity: "error",
          code: "sdk-does-not-compile",
          message: `the SDK would not compile: ${reason}`,
          notes: [{ message: `${place}: ${file.text.split("\n")[line]?.trim()}` }],
          remedy:
            "Check the config's overrides and contracts for this declaration, or exclude it. " +
            "If it has none, this is a fault in ffi-gen: please report it.",
        };
      },
    ),
  );
}

export function compileToCommonJs(source: string): string {
  const { outputText } = ts.transpileModule(source, {
    compilerOptions: {
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.CommonJS,
      newLine: ts.NewLineKind.LineFeed,
      esModuleInterop: false,
    },
  });
  return outputText;
}
