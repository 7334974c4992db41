import type { Cursor } from "./cursor.js";
import type { ByteRange, TranslationUnit } from "./translation-unit.js";

/** What each file of a unit includes, and which names it adds to namespaces. Plain JSON. */
export interface Outline {
  files: Record<string, FileOutline>;
  /** What the command line includes before the main file. */
  forced: string[];
}

export interface FileOutline {
  /** How often the preprocessor read it. */
  entries: number;
  /** Also those that an include guard made it skip. `nested` ones stand inside a declaration. */
  includes: { offset: number; file: string; nested: boolean }[];
  names: { offset: number; name: string; scope: string; isFunction?: true }[];
  usingDirectives: { offset: number; scope: string; target: string }[];
  /** The namespaces that it opens. */
  scopes: string[];
}

const NAMING =
  /^((Struct|Class|Union|Enum|EnumConstant|Typedef|TypeAlias|TypeAliasTemplate|Var|Function|Concept|Unexposed)Decl|(Class|Function)Template|UsingDeclaration|NamespaceAlias)$/;

/**
 * Outlines what the unit parsed itself, not its precompiled header. It needs the preprocessing
 * record. The namespaces of files that are `opaque` are not looked into.
 */
export function outlineUnit(unit: TranslationUnit, opaque: (file: string) => boolean): Outline {
  const outline: Outline = { files: {}, forced: [] };
  const of = (file: string) =>
    (outline.files[file] ??= {
      entries: 0,
      includes: [],
      names: [],
      usingDirectives: [],
      scopes: [],
    });
  const extents: ByteRange[] = [];

  const visit = (cursor: Cursor, scope: string, topLevel: boolean): void => {
    const { kind } = cursor;
    if (kind.startsWith("macro ")) return;
    const position = cursor.expansionPosition;
    if (kind === "inclusion directive") {
      const file = cursor.includedFile;
      if (file && position)
        of(position.file).includes.push({ offset: position.offset, file, nested: false });
      else if (file) outline.forced.push(file);
      return;
    }
    if (!position) return;
    const { file, offset } = position;
    const extent = topLevel && !opaque(file) && cursor.extent;
    if (extent) extents.push(extent);
    const members = (inner: string) =>
      cursor.children.forEach((child) => visit(child, inner, false));
    if (kind === "Namespace") {
      if (opaque(file)) return;
      const inner = namespaceName(cursor);
      if (!of(file).scopes.includes(inner)) of(file).scopes.push(inner);
      if (inner !== scope) of(file).names.push({ offset, name: cursor.spelling, scope });
      members(inner);
    } else if (kind === "LinkageSpec") {
      members(scope);
    } else if (kind === "UsingDirective") {
      const target = cursor.children.at(-1)?.referenced;
      if (target) of(file).usingDirectives.push({ offset, scope, target: namespaceName(target) });
    } else if (NAMING.test(kind) && (kind === "EnumConstantDecl" || !isMember(cursor))) {
      const isFunction = kind.startsWith("Function") || undefined;
      of(file).names.push({ offset, name: cursor.spelling, scope, isFunction });
      if (kind === "EnumDecl" && !opaque(file) && !cursor.isScopedEnum) members(scope);
    }
  };
  for (const cursor of unit.cursor.children) visit(cursor, "", true);

  for (const { file } of unit.inclusions()) of(file).entries++;
  for (const { file, start, end } of extents) {
    for (const include of of(file).includes) {
      include.nested ||= start < include.offset && include.offset < end;
    }
  }
  return outline;
}

/** The members of an unnamed or inline namespace count as those of the one around it. */
function namespaceName(cursor: Cursor): string {
  if (cursor.kind === "NamespaceAlias") {
    const target = cursor.children.at(-1)?.referenced;
    return target ? namespaceName(target) : cursor.qualifiedName;
  }
  if (cursor.spelling && !cursor.isInlineNamespace) return cursor.qualifiedName;
  return cursor.parent?.kind === "Namespace" ? namespaceName(cursor.parent) : "";
}

/** A class's member that is defined outside the class. */
function isMember(cursor: Cursor): boolean {
  return /^(Struct|Class|Union)/.test(cursor.parent?.kind ?? "");
}
