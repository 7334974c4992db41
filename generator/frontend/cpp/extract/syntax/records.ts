import { oncePerDeclaration } from "./cursor-map.js";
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
  readonly name: string;
  #pattern: Cursor | undefined;
  #bases: RecordView[] | undefined;

  private constructor(
    readonly declaration: Cursor,
    readonly templateArguments: Type[],
    private readonly depth: number,
  ) {
    this.name = declaration.qualifiedName;
  }

  static of(type: Type, outer?: RecordView): RecordView | undefined {
    const named = (outer?.substitute(type) ?? type).bare;
    const declaration = named.declaration;
    if (!declaration || !isRecord(declaration)) return undefined;
    if (named.kind === "Record") return RecordView.ofDeclaration(declaration);
    const depth = outer ? outer.depth + 1 : 0;
    if (depth > MAX_INHERITANCE) return undefined;
    const given = named.templateArguments.map((part) => outer?.substitute(part) ?? part);
    return new RecordView(declaration.definition ?? declaration, given, depth);
  }

  /** Listing members is the main cost of reading types, so each class is listed once a unit. */
  static readonly ofDeclaration = oncePerDeclaration<RecordView | undefined>(
    undefined,
    (declared) =>
      new RecordView(declared.definition ?? declared, declared.type.templateArguments, 0),
  );

  /** Tells the instances of a template apart. */
  get identity(): string {
    const given = this.templateArguments;
    if (given.some(({ kind }) => kind === "Invalid")) return this.declaration.type.spelling;
    return `${this.name}<${given.map(({ canonical }) => canonical.spelling).join(", ")}>`;
  }

  get members(): Cursor[] {
    if (!this.#pattern) {
      const { declaration } = this;
      const hasBody = declaration.children.some(
        (c) => c.kind === BASE_SPECIFIER || c.isDeclaration,
      );
      const template = hasBody ? undefined : declaration.template?.definition;
      // The instances of a template share one listing.
      this.#pattern = (template && RecordView.ofDeclaration(template)?.declaration) ?? declaration;
    }
    return this.#pattern.children;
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
    if (this.templateArguments.length === 0) return type;
    const parameters = this.members.filter(({ kind }) => kind.endsWith("Parameter"));
    if (this.#pattern?.kind !== "ClassTemplate") return type;
    const { bare } = type;
    const index = parameters.findIndex((parameter) => parameter.type.canonical.equals(bare));
    return this.templateArguments[index] ?? type;
  }
}
