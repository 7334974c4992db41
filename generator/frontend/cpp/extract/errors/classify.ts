import type {
  ByteRange,
  ClangDiagnostic,
  Cursor,
  Position,
  TranslationUnit,
} from "../../clang/index.js";
import { locationOf } from "../../clang/index.js";
import { groupBy, uniqueBy } from "../../../../model/collections.js";
import { placeKey, type Diagnostic } from "../../../../model/diagnostic.js";
import { DEVICE_ATTRIBUTES, isDeviceOnly, isFunction } from "../syntax/kinds.js";
import type { TypeResolver } from "../types/resolver.js";
import type { AmbiguousName } from "../unit-facts.js";
import { readAmbiguity, soleCrossing } from "./ambiguity.js";

/** The first pattern that matches the compiler's message gives the code and the remedy. */
const REMEDIES: [RegExp, string, string][] = [
  [
    /^'.*' file not found/,
    "missing-header",
    "Add its folder with -I, or pass the build's compile_commands.json with -p. A generated header must exist first.",
  ],
  [
    /^(unknown type name|no (type|template|member) named|use of undeclared identifier)/,
    "unknown-name",
    "Include the header that declares it, or pass the -I and -D flags of the real build.",
  ],
  [/^/, "compiler-error", "Fix the source, or pass the flags of the real build after --."],
];

/** After these the parser has lost its place, and may have skipped whole declarations. */
const LOST_PLACE = /^(expected '\}'|function definition is not allowed here|extraneous closing)/;
/** g++ and nvcc accept these, and they leave the declaration whole. */
const CLANG_ONLY =
  /^(requested alignment is less than minimum|an attribute list cannot appear here)/;
const MAX_NOTES = 4;

export function errorsOf(unit: TranslationUnit): ClangDiagnostic[] {
  return unit.errors().filter(({ message }) => !CLANG_ONLY.test(message));
}

/**
 * An error is harmless only inside the body of a function whose result type is written out and that
 * takes no part in registering, as `registers` decides. Every other one could touch a binding.
 */
export function classifyErrors(
  unit: TranslationUnit,
  errors: ClangDiagnostic[],
  types: TypeResolver,
  registers: (body: Cursor) => boolean,
): { diagnostics: Diagnostic[]; findings: AmbiguousName[] } {
  const diagnostics: Diagnostic[] = [];
  const findings: AmbiguousName[] = [];
  const warned = new Set<number>();
  for (const error of errors) {
    const ambiguity = readAmbiguity(unit, types, error);
    if (ambiguity) findings.push(ambiguity);
    const body = ambiguity?.candidates.some(({ isTensor }) => isTensor)
      ? undefined
      : harmlessBody(unit, error, registers);
    if (!body) diagnostics.push(ambiguity ? reportAmbiguity(ambiguity) : reportError(error));
    else if (!warned.has(body.hash)) {
      warned.add(body.hash);
      diagnostics.push({
        severity: "warning",
        code: "error-in-body",
        message: `${error.message} (in a body that decides no signature)`,
        location: locationOf(originOf(error)),
      });
    }
  }
  // What follows a first error at the same place only echoes it.
  return { diagnostics: uniqueBy(diagnostics, (d) => placeKey(d.location) || d.message), findings };
}

/** The function bodies that hold the unit's errors; nothing if one may have broken a declaration. */
export function bodiesWithErrors(unit: TranslationUnit): ByteRange[] | undefined {
  const ranges: ByteRange[] = [];
  for (const error of errorsOf(unit)) {
    const inTemplate = originOf(error) !== error.position;
    const code = inTemplate ? undefined : harmlessBody(unit, error, () => false);
    const body = code && isFunction(code) ? code.body : code;
    if (!body?.extent || !holds(body, error.position)) return undefined;
    ranges.push(body.extent);
  }
  return ranges;
}

export function holds(cursor: Cursor, position: Position | undefined): boolean {
  const extent = cursor.extent;
  if (!extent || extent.file !== position?.file) return false;
  return extent.start <= position.offset && position.offset < extent.end;
}

/** An error in a template belongs to the code that asked for the instance. */
function originOf({ notes, position }: ClangDiagnostic): Position | undefined {
  return notes.findLast(({ message }) => message.endsWith("requested here"))?.position ?? position;
}

function harmlessBody(
  unit: TranslationUnit,
  error: ClangDiagnostic,
  registers: (body: Cursor) => boolean,
): Cursor | undefined {
  if (error.severity === "fatal" || LOST_PLACE.test(error.message)) return undefined;
  if (error.category.includes("Preprocessor") || error.category.includes("User-Defined")) {
    return undefined;
  }
  const position = originOf(error);
  const search = (cursors: Cursor[]): Cursor | undefined => {
    for (const child of cursors) {
      // A namespace may open in one file and hold the text of another.
      if (child.kind !== "Namespace" && !holds(child, position)) continue;
      if (isFunction(child) && isDeviceOnly(child)) return child;
      const body = isFunction(child) || child.kind === "LambdaExpr" ? child.body : undefined;
      if (body && holds(body, position) && !decidesResult(child) && !registers(body)) return body;
      const inner = search(child.children);
      if (inner) return inner;
    }
    return undefined;
  };
  return position && search(declarationsAt(unit, position));
}

type Placed = ByteRange & { declaration: Cursor };
const declarationsByUnit = new WeakMap<TranslationUnit, Map<string, Placed[]>>();

/** Those at namespace scope. One wrong macro can cause thousands of errors, so they are indexed. */
function declarationsAt(unit: TranslationUnit, { file, offset }: Position): Cursor[] {
  const placedIn = (scope: Cursor): Placed[] =>
    scope.children.flatMap((declaration) => {
      if (declaration.kind === "Namespace") return placedIn(declaration);
      const { extent } = declaration;
      return extent ? { ...extent, declaration } : [];
    });
  const byFile =
    declarationsByUnit.get(unit) ?? groupBy(placedIn(unit.cursor), (each) => each.file);
  declarationsByUnit.set(unit, byFile);
  return (byFile.get(file) ?? [])
    .filter(({ start, end }) => start <= offset && offset < end)
    .map(({ declaration }) => declaration);
}

/** Device code is never called across the FFI, so its results decide nothing. */
function decidesResult(callable: Cursor): boolean {
  if (callable.children.some(({ kind }) => DEVICE_ATTRIBUTES.has(kind))) return false;
  const declaration =
    callable.kind === "LambdaExpr"
      ? callable.type.declaration?.children.find(isFunction)
      : callable;
  if (!declaration || declaration.isInvalid) return true;
  const result = declaration.resultType.nonReference;
  return result.kind === "Auto" || result.pointee.kind === "Auto";
}

function reportError(error: ClangDiagnostic): Diagnostic {
  const { message, position } = error;
  const origin = originOf(error);
  const [, code = "", remedy] = REMEDIES.find(([pattern]) => pattern.test(message)) ?? [];
  const related =
    origin === position
      ? error.notes.slice(0, MAX_NOTES)
      : [{ message: "in this template", position }];
  const notes = related.map((note) => ({
    message: note.message,
    location: locationOf(note.position),
  }));
  return { severity: "error", code, message, location: locationOf(origin), remedy, notes };
}

function reportAmbiguity(ambiguity: AmbiguousName): Diagnostic {
  const { spelled, location, candidates } = ambiguity;
  const only = soleCrossing(ambiguity);
  return {
    severity: "error",
    code: "ambiguous-name",
    message: `'${spelled}' is ambiguous`,
    location,
    remedy: only
      ? `Write ${only}, the only candidate that can cross the FFI, or run ffi-gen lint --fix.`
      : "Write the qualified name of the one that is meant.",
    notes: candidates.map(({ qualifiedName, location, crosses, isTensor }) => {
      const crossing = isTensor ? "a tensor" : "which crosses the FFI, but is no tensor";
      const role = crosses ? crossing : "which cannot cross the FFI";
      return { message: `it could be ${qualifiedName}, ${role}`, location };
    }),
  };
}
