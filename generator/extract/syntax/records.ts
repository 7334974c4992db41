import type { Cursor, Type } from "../../clang/index.js";
import { isRecord } from "./kinds.js";

const BASE_SPECIFIER = "C++ base class specifier";
/** Templates that derive from one another's instances could be followed for ever. */
const MAX_INHERITANCE = 64;

/**
 * A class, with its members and bases. libclang lists nothing for an implicit instance of a
 * template, so those come from the template, with its type parameters put in where they stand alone.
 */
export class RecordView {
  readonly members: Cursor[];
  readonly #templateParameters: Cursor[];
  #bases: RecordView[] | undefined;

  private constructor(
    readonly declaration: Cursor,
    readonly templateArguments: Type[],
    private readonly depth: number,
  ) {
    const hasBody = declaration.children.some((c) => c.isDeclaration || c.kind === BASE_SPECIFIER);
    const pattern = hasBody ? declaration : (declaration.template?.definition ?? declaration);
    this.members = pattern.children;
    this.#templateParameters =
      pattern.kind === "ClassTemplate"
        ? this.members.filter((m) => m.kind.includes("Template"))
        : [];
  }

  static of(type: Type, outer?: RecordView): RecordView | undefined {
    const depth = outer ? outer.depth + 1 : 0;
    const named = (outer?.substitute(type) ?? type).bare;
    const declaration = named.declaration;
    if (!declaration || !isRecord(declaration) || depth > MAX_INHERITANCE) return undefined;
    const given = named.templateArguments.map(
      (argument) => outer?.substitute(argument) ?? argument,
    );
    return new RecordView(declaration.definition ?? declaration, given, depth);
  }

  static ofDeclaration(declaration: Cursor): RecordView {
    return new RecordView(declaration, [], 0);
  }

  get name(): string {
    return this.declaration.qualifiedName;
  }

  get baseTypes(): Type[] {
    return this.members.filter(({ kind }) => kind === BASE_SPECIFIER).map(({ type }) => type);
  }

  get bases(): RecordView[] {
    return (this.#bases ??= this.baseTypes.flatMap((type) => RecordView.of(type, this) ?? []));
  }

  /** The bases that lead to the class of that qualified name, which ends the list. */
  pathTo(ancestor: string): RecordView[] | undefined {
    if (this.name === ancestor) return [];
    for (const base of this.bases) {
      const rest = base.pathTo(ancestor);
      if (rest) return [base, ...rest];
    }
    return undefined;
  }

  /** The members of that name in the nearest class that has any. */
  lookup(name: string): { owner: RecordView; found: [Cursor, ...Cursor[]] } | undefined {
    const [first, ...others] = this.members.filter(
      (member) => member.kind !== "UsingDeclaration" && member.spelling === name,
    );
    if (first) return { owner: this, found: [first, ...others] };
    for (const base of this.bases) {
      const inherited = base.lookup(name);
      if (inherited) return inherited;
    }
    return undefined;
  }

  substitute(type: Type): Type {
    if (this.#templateParameters.length === 0) return type;
    const { bare } = type;
    const index = this.#templateParameters.findIndex((p) => p.type.canonical.equals(bare));
    return this.templateArguments[index] ?? type;
  }
}
