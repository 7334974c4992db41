/** A place in a source file. `file` is absolute; lines and columns count from 1. */
export interface SourceLocation {
  file: string;
  line: number;
  column: number;
}

/** A string that identifies a location and sorts in source order. */
export function placeKey(location: SourceLocation | undefined): string {
  const pad = (value: number): string => String(value).padStart(9, "0");
  return location ? `${location.file}\0${pad(location.line)}${pad(location.column)}` : "";
}

export interface Diagnostic {
  severity: "error" | "warning" | "note";
  /** A stable kebab-case name for the kind of problem, such as `missing-header`. */
  code: string;
  message: string;
  location?: SourceLocation;
  /** The registered name that the problem is confined to: leaving that name out removes it. */
  subject?: string;
  /** What the user can do about it. */
  remedy?: string;
  /** Related places, such as each candidate of an ambiguous name. */
  notes?: { message: string; location?: SourceLocation }[];
}

/** An error in the user's input or set-up. The command prints it without a stack and exits 1. */
export class InputError extends Error {
  override readonly name = "InputError";
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map(summarize).join("\n"));
    this.diagnostics = diagnostics;
  }
}

export function inputError(diagnostic: Omit<Diagnostic, "severity">): InputError {
  return new InputError([{ severity: "error", ...diagnostic }]);
}

export function hasErrors(diagnostics: Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}

export function throwOnErrors(diagnostics: Diagnostic[]): void {
  if (hasErrors(diagnostics)) throw new InputError(diagnostics);
}

function summarize({ location, severity, message, remedy }: Diagnostic): string {
  const place = location ? `${location.file}:${location.line}:${location.column}: ` : "";
  return `${place}${severity}: ${message}${remedy ? `\n  ${remedy}` : ""}`;
}
