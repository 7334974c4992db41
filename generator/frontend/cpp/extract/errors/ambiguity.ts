import { locationOf } from "../../clang/index.js";
import type { ClangDiagnostic, Cursor, Position, TranslationUnit } from "../../clang/index.js";
import { ifBindable } from "../unbindable.js";
import { isAlias } from "../syntax/kinds.js";
import type { TypeResolver } from "../types/resolver.js";
import type { AmbiguousName } from "../unit-facts.js";

/** Reads the compiler's complaint about an ambiguous name, if that is what this is. */
export function readAmbiguity(
  unit: TranslationUnit,
  types: TypeResolver,
  { message, position, notes }: ClangDiagnostic,
): AmbiguousName | undefined {
  const spelled = /^reference to '(.+)' is ambiguous$/.exec(message)?.[1];
  if (spelled === undefined || !position) return undefined;
  const range = {
    file: position.file,
    start: position.offset,
    end: position.offset + spelled.length,
  };
  const candidates = notes.flatMap((note) => {
    const found = /^candidate found by name lookup is '(.+)'$/.exec(note.message)?.[1];
    if (found === undefined) return [];
    const declaration = note.position && declarationAt(unit, note.position);
    const type = declaration && (isAlias(declaration) ? declaration.aliasedType : declaration.type);
    const resolved = type && ifBindable(() => types.resolve(type));
    return {
      qualifiedName: found,
      location: locationOf(note.position),
      crosses: resolved !== undefined,
      isTensor: resolved?.kind === "tensor",
    };
  });
  return {
    spelled,
    location: { file: position.file, line: position.line, column: position.column },
    range: unit.tokens(range)[0]?.text === spelled ? range : undefined,
    candidates,
  };
}

function declarationAt(unit: TranslationUnit, { file, offset }: Position): Cursor | undefined {
  const cursor = unit.cursorAt(file, offset);
  const used = cursor?.kind === "UsingDeclaration" ? cursor.referenced : cursor;
  return used?.kind === "OverloadedDeclRef" ? used.overloads[0] : used;
}

/** What an ambiguous tensor name should be qualified as: its one candidate that can cross the FFI. */
export function soleCrossing({ spelled, candidates }: AmbiguousName): string | undefined {
  const namesATensor = spelled === "Tensor" || candidates.some(({ isTensor }) => isTensor);
  const [only, second] = candidates.filter(({ crosses }) => crosses);
  return namesATensor && !second ? only?.qualifiedName : undefined;
}
