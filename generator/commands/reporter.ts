import { readFileSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import {
  hasErrors,
  type Diagnostic,
  type InputError,
  type SourceLocation,
} from "../model/diagnostic.js";

/** What a command prints when it ends. */
export interface Outcome {
  /** An error among them makes the command fail. */
  diagnostics: Diagnostic[];
  /** For a reader, on standard output. */
  text?: string;
  /** For a program, beside `ok` and `diagnostics`. */
  data?: object;
  usageError?: boolean;
}

const COLORS = { error: 31, warning: 35, note: 36 };
const EXCERPT_WIDTH = 120;
const CLEAR_LINE = "\r\x1b[K";
const onTerminal = process.stderr.isTTY && process.env["TERM"] !== "dumb";

/** A path as the user would type it. */
export function shown(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith("../") || !isAbsolute(path) ? path : near || ".";
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** One line that overwrites itself, on a terminal only: logs stay quiet. */
export function showProgress(verb: string): (done: number, total: number, file: string) => void {
  return (done, total, file) => {
    if (!onTerminal) return;
    const line = `[${done}/${total}] ${verb} ${printable(shown(file))}`;
    process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
  };
}

/** Runs a command and prints its outcome, a failure too. Returns the exit code. */
export async function report(json: boolean, command: () => Promise<Outcome>): Promise<number> {
  const { diagnostics, text, data, usageError } = await command().catch(failure);
  const ok = !hasErrors(diagnostics);
  if (onTerminal) process.stderr.write(CLEAR_LINE);
  if (json) {
    const indent = process.stdout.isTTY ? 2 : undefined;
    process.stdout.write(`${JSON.stringify({ ok, ...data, diagnostics }, null, indent)}\n`);
  } else {
    const sources = new Map<string, string[]>();
    for (const each of diagnostics) process.stderr.write(formatDiagnostic(each, sources));
    if (text) process.stdout.write(`${printable(text)}\n`);
  }
  return ok ? 0 : usageError ? 2 : 1;
}

function failure(error: unknown): Outcome {
  // By name, since the bundled command and the modules that it loads each have the class.
  if (error instanceof Error && error.name === "InputError") {
    const { diagnostics } = error as InputError;
    return { diagnostics, usageError: diagnostics.some(({ code }) => code === "usage") };
  }
  const { message, stack, syscall } = (
    error instanceof Error ? error : new Error(String(error))
  ) as NodeJS.ErrnoException;
  const problem = syscall
    ? {
        code: "system-error",
        message,
        remedy: "Check the path, its permissions and the free space.",
      }
    : {
        code: "internal-error",
        message: `internal error: ${process.env["FFI_GEN_DEBUG"] ? stack : message}`,
        remedy: "This is a bug in ffi-gen. FFI_GEN_DEBUG=1 prints the stack for a report.",
      };
  return { diagnostics: [{ severity: "error", ...problem }] };
}

function formatDiagnostic(diagnostic: Diagnostic, sources: Map<string, string[]>): string {
  const entry = (
    severity: Diagnostic["severity"],
    message: string,
    at?: SourceLocation,
  ): string[] => {
    const place = at ? printable(`${shown(at.file)}:${at.line}:${at.column}`) : "ffi-gen";
    const heading = `${paint(1, `${place}:`)} ${paint(COLORS[severity], `${severity}:`)}`;
    return [`${heading} ${printable(message)}`, ...(at ? excerpt(at, sources) : [])];
  };
  const { severity, message, location, notes = [], remedy } = diagnostic;
  const lines = [
    ...entry(severity, message, location),
    ...notes.flatMap(({ message, location }) =>
      // A chain of includes would bury the error under its excerpts.
      location && message.startsWith("in file included from")
        ? [printable(`  included from ${shown(location.file)}:${location.line}`)]
        : entry("note", message, location),
    ),
    ...(remedy ? [`  ${paint(32, "help:")} ${printable(remedy)}`] : []),
  ];
  return `${lines.join("\n")}\n`;
}

function excerpt({ file, line, column }: SourceLocation, sources: Map<string, string[]>): string[] {
  try {
    if (!sources.has(file)) sources.set(file, readFileSync(file, "utf8").split(/\r\n?|\n/));
  } catch {
    return [];
  }
  const text = sources.get(file)?.[line - 1];
  if (!text) return [];
  // Columns count bytes, as a compiler's do.
  const before = Buffer.from(text).toString("utf8", 0, column - 1);
  const start = text.length > EXCERPT_WIDTH ? Math.max(0, before.length - EXCERPT_WIDTH / 2) : 0;
  const gutter = String(line).padStart(5);
  return [
    `${gutter} | ${printable(text.slice(start, start + EXCERPT_WIDTH))}`,
    `${" ".repeat(gutter.length)} | ${before.slice(start).replace(/[^\t]/gu, " ")}${paint(32, "^")}`,
  ];
}

/** Control characters from sources must not reach the terminal. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

function paint(code: number, text: string): string {
  return onTerminal && !process.env["NO_COLOR"] ? `\x1b[${code}m${text}\x1b[0m` : text;
}
