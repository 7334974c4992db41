import type { Cursor } from "./cursor.js";
import type { ByteRange, Position } from "./position.js";
import type { TranslationUnit } from "./translation-unit.js";

/** What each file of a unit includes, and which names it adds to namespaces. Plain JSON. */
export interface Outline {
  files: Record<string, FileOutline>;
  /** What the command line includes before the main file. */
  forced: string[];
  /** The macros of the command line and of the compiler itself. */
  predefined: string[];
}

export interface FileOutline {
  /** How often the preprocessor read it. */
  entries: number;
  /** Also those that an include guard made it skip. `nested` ones stand inside a declaration. */
  includes: { offset: number; file: string; nested: boolean }[];
  names: DeclaredName[];
  usingDirectives: { offset: number; scope: string; target: string }[];
  /** The macros that it defines, where the preprocessor did not skip the line. */
  macros: string[];
  /** The namespace that its declarations belong to, from each offset on. */
  scopes: { offset: number; scope: string }[];
}

export interface DeclaredName {
  offset: number;
  name: string;
  scope: string;
  isFunction?: true;
  /** The namespace that a using-declaration takes the name from, or that an alias stands for. */
  origin?: string;
}

const NAMING =
  /^((Struct|Class|Union|Enum|EnumConstant|Typedef|TypeAlias|TypeAliasTemplate|Var|Function|Concept|Unexposed)Decl|(Class|Function)Template|UsingDeclaration|NamespaceAlias)$/;
const RECORD = /^(Struct|Class|Union)/;

/**
 * Outlines what the unit parsed itself, not its precompiled header. It needs the preprocessing
 * record. The namespaces of files that are `opaque` are not looked into.
 */
export function outlineUnit(unit: TranslationUnit, opaque: (file: string) => boolean): Outline {
  const outline: Outline = { files: {}, forced: [], predefined: [] };
  const of = (file: string) =>
    (outline.files[file] ??= {
      entries: 0,
      includes: [],
      names: [],
      usingDirectives: [],
      macros: [],
      scopes: [],
    });
  const extents: ByteRange[] = [];
  const homes = new Map<number, string>();

  const declare = (cursor: Cursor, scope: string, { file, offset }: Position): void => {
    const { kind, parent } = cursor;
    if (parent && !opaque(file)) {
      // A definition such as `void a::b::f(T)` looks `T` up in `a::b`, wherever it stands.
      const home = homes.get(parent.hash) ?? namespaceName(parent);
      homes.set(parent.hash, home);
      if (of(file).scopes.at(-1)?.scope !== home)
        of(file).scopes.push({ offset: cursor.extent?.start ?? offset, scope: home });
    }
    if (!NAMING.test(kind) || RECORD.test(parent?.kind ?? "") || cursor.template) return;
    const used = kind === "UsingDeclaration" ? cursor.referenced?.overloads[0] : undefined;
    const origin = kind === "NamespaceAlias" ? cursor : used;
    const isFunction = (used ?? cursor).kind.startsWith("Function") || undefined;
    of(file).names.push({
      offset,
      name: cursor.spelling,
      scope,
      isFunction,
      origin: origin && namespaceName(origin),
    });
  };

  const visit = (cursor: Cursor, scope: string): void => {
    const { kind } = cursor;
    if (kind === "macro expansion") return;
    const position = cursor.expansionPosition;
    const included = kind === "inclusion directive" && cursor.includedFile;
    if (!position) {
      if (included) outline.forced.push(included);
      else if (kind === "macro definition") outline.predefined.push(cursor.spelling);
      return;
    }
    const { file, offset } = position;
    const members = (inner: string) => cursor.children.forEach((child) => visit(child, inner));
    if (included) of(file).includes.push({ offset, file: included, nested: false });
    else if (kind === "macro definition") of(file).macros.push(cursor.spelling);
    else if (kind === "LinkageSpec") members(scope);
    else if (kind === "UsingDirective") {
      declare(cursor, scope, position);
      const target = cursor.children.at(-1)?.referenced;
      if (target) of(file).usingDirectives.push({ offset, scope, target: namespaceName(target) });
    } else if (kind !== "Namespace") {
      declare(cursor, scope, position);
      if (kind === "EnumDecl" && !opaque(file) && !cursor.isScopedEnum) members(scope);
    } else if (!opaque(file)) {
      const inner = namespaceName(cursor);
      if (inner !== scope) of(file).names.push({ offset, name: cursor.spelling, scope });
      members(inner);
    }
    const extent = scope === "" && cursor.isDeclaration && !opaque(file) && cursor.extent;
    if (extent) extents.push(extent);
  };
  for (const cursor of unit.cursor.children) visit(cursor, "");

  for (const file of unit.inclusions()) of(file).entries++;
  for (const { file, start, end } of extents) {
    for (const include of of(file).includes) {
      include.nested ||= start < include.offset && include.offset < end;
    }
  }
  return outline;
}

/** Whether the identifier at a byte may have been looked up in a namespace. */
export function mayUseNamespace(unit: TranslationUnit, file: string, offset: number): boolean {
  const cursor = unit.cursorAt(file, offset);
  if (cursor?.isDeclaration && cursor.position?.offset === offset)
    return cursor.kind.startsWith("Using");
  const target = cursor?.referenced;
  if (!target?.isDeclaration || cursor?.isDeclaration) return true;
  return !/^(Struct|Class|Union|Function|CXX)/.test(target.parent?.kind ?? "");
}

/** The nearest namespace that has a name and is not inline, from `cursor` outwards. */
function namespaceName(cursor: Cursor): string {
  const target = cursor.kind === "NamespaceAlias" && cursor.children.at(-1)?.referenced;
  if (target) return namespaceName(target);
  if (cursor.kind === "Namespace" && cursor.spelling && !cursor.isInlineNamespace)
    return cursor.qualifiedName;
  const { parent } = cursor;
  return parent ? namespaceName(parent) : "";
}
