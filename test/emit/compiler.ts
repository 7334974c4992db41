import { join } from "node:path";
import ts from "typescript";

const parsed = new Map<string, ts.SourceFile | undefined>();

/** What `tsc` says about `files` in `folder`, with the given tsconfig.json settings. */
export function compilerErrors(folder: string, files: string[], settings: object = {}): string[] {
  const basics = { strict: true, target: "es2022", module: "nodenext", lib: ["es2022"], types: [] };
  const { options, errors } = ts.convertCompilerOptionsFromJson(
    { ...basics, noEmit: true, skipDefaultLibCheck: true, ...settings },
    folder,
  );
  const host = ts.createCompilerHost(options);
  const { getSourceFile } = host;
  host.getSourceFile = (file, ...rest) => {
    if (!file.includes("/typescript/lib/")) return getSourceFile(file, ...rest);
    if (!parsed.has(file)) parsed.set(file, getSourceFile(file, ...rest));
    return parsed.get(file);
  };
  const roots = files.map((file) => join(folder, file));
  const program = ts.createProgram(roots, options, host);
  const diagnostics = [
    ...errors,
    ...ts.getPreEmitDiagnostics(program),
    ...program.emit().diagnostics,
  ];
  return diagnostics.map((diagnostic) => ts.formatDiagnostic(diagnostic, host));
}

/** Put before a test program: `same<A, B>()` compiles only if the types are identical. */
export const SAME = `
type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? [] : [never];
declare function same<A, B>(...proof: Same<A, B>): void;
`;
