import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { ts as TypeScript } from "ts-morph";
import type { Diagnostic } from "../model/diagnostic.js";
import type { TextFile } from "./options.js";

// An import would first scan all of the compiler's source for the names that it exports.
const require = createRequire(import.meta.url);
const { Project, ts } = require("ts-morph") as typeof import("ts-morph");

const RUNTIME = dirname(require.resolve("@ffi-gen/runtime/package.json"));
/** The SDK is checked in memory, as if it stood here, so that no user's setting bears on it. */
const FOLDER = join(RUNTIME, "sdk-under-check");
/** Where ts-morph's file system shows the language's own declarations. */
const LANGUAGE_FOLDER = "/node_modules/typescript/lib";

const CHECK_OPTIONS: TypeScript.CompilerOptions = {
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
};

const disk = new Project().getModuleResolutionHost();
/** The declarations around an SDK, which under --watch are parsed only once. */
const surroundings = new Map<string, TypeScript.SourceFile>();

/** Type-checks emitted files against the runtime that is installed with the generator. */
export function typeCheck(files: TextFile[]): Diagnostic[] {
  const sources = files
    .filter(({ path }) => path.endsWith(".ts"))
    .map(({ path, text }) => parse(join(FOLDER, path), text));
  const byName = new Map(sources.map((source) => [source.fileName, source]));
  const program = ts.createProgram([...byName.keys()], CHECK_OPTIONS, hostOf(byName));
  // Asking file by file spares checking the language's and the runtime's declarations.
  return sources.flatMap((source) =>
    [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map(
      (error) => describeError(source, error),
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

/** A `Project` would also parse what doc comments say, which no error depends on. */
function parse(path: string, text: string): TypeScript.SourceFile {
  return ts.createSourceFile(path, text, {
    languageVersion: ts.ScriptTarget.ES2022,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
  });
}

function hostOf(sdk: Map<string, TypeScript.SourceFile>): TypeScript.CompilerHost {
  return {
    getSourceFile: (path) => sdk.get(path) ?? surroundings.get(path) ?? readSurrounding(path),
    fileExists: (path) => sdk.has(path) || disk.fileExists(path),
    readFile: (path) => disk.readFile(path),
    writeFile: () => undefined,
    getDefaultLibFileName: () => join(LANGUAGE_FOLDER, "lib.d.ts"),
    getCurrentDirectory: () => FOLDER,
    getCanonicalFileName: (path) => path,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
  };
}

function readSurrounding(path: string): TypeScript.SourceFile | undefined {
  const text = disk.readFile(path);
  if (text !== undefined) surroundings.set(path, parse(path, text));
  return surroundings.get(path);
}

function describeError(
  source: TypeScript.SourceFile,
  { messageText, start = 0 }: TypeScript.Diagnostic,
): Diagnostic {
  const { line } = source.getLineAndCharacterOfPosition(start);
  const place = `${source.fileName.slice(FOLDER.length + 1)}:${line + 1}`;
  return {
    severity: "error",
    code: "sdk-does-not-compile",
    message: `the SDK would not compile: ${ts.flattenDiagnosticMessageText(messageText, "\n  ")}`,
    notes: [{ message: `${place}: ${source.text.split("\n")[line]?.trim()}` }],
    remedy:
      "Check the config's overrides and contracts for this declaration, or exclude it. " +
      "If it has none, this is a fault in ffi-gen: please report it.",
  };
}
