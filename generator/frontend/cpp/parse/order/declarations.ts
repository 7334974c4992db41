import { append } from "../../../../model/collections.js";
import { differsByOrder, flipped, isFlipped, type Giver, type Passage } from "./passage.js";

/** Asks the compiler whether the identifier at a byte is more than a member or a local. */
export type LookupTest = (file: string, offset: number) => boolean;

interface Declaration extends Giver {
  scope: string;
  isFunction?: true;
}

/** Where each name of a unit is declared in a namespace. */
export class Declarations {
  readonly #givers = new Map<string, Declaration[]>();
  readonly #withDirectives = new Map<string, Declaration[]>();
  /** By the namespace that they name. */
  readonly #directives = new Map<string, Declaration[]>();
  /** By name: the namespaces that it is an alias of, among others. */
  readonly #origins = new Map<string, string[]>();

  constructor(
    passages: Passage[],
    readonly mayUseNamespace: LookupTest,
  ) {
    for (const passage of passages) {
      const within = ({ offset }: { offset: number }) =>
        passage.stretch.start <= offset && offset < passage.stretch.end;
      for (const { name, scope, isFunction, origin } of passage.outline.names.filter(within)) {
        // Functions of one name may be overloads, or differ in their docs and parameter names.
        const variant = isFunction && origin === undefined && !passage.platform ? passage.file : "";
        append(this.#givers, name, {
          passage,
          scope,
          isFunction,
          meaning: `${origin ?? scope} ${variant}`,
        });
        if (origin !== undefined) append(this.#origins, name, origin);
      }
      for (const { scope, target } of passage.outline.usingDirectives.filter(within)) {
        append(this.#directives, target, { passage, scope, meaning: "" });
      }
    }
  }

  /** The declarations that an identifier in the text would see in one order only, if any. */
  rivals(passage: Passage, name: string): Giver[] | undefined {
    const givers = this.#candidates(passage, name);
    if (!givers) return undefined;
    const { file, scan, stretch } = passage;
    for (const { offset, qualifier, qualifies } of scan.occurrencesOf(name, stretch)) {
      const seen = givers.filter(
        ({ scope, isFunction }) =>
          !(qualifies && isFunction) &&
          (qualifier ? this.#isNamedBy(qualifier, scope, passage) : isOpen(scope, passage, offset)),
      );
      const rivals = rivalsAmong(seen, passage);
      if (rivals && this.mayUseNamespace(file, offset)) return rivals;
    }
    return undefined;
  }

  /**
   * The same for an identifier that comes out of a macro, which has no place to ask about. In a
   * header's macros, functions are left out: nearly all such names are members.
   */
  rivalsInMacro(passage: Passage, name: string): Giver[] | undefined {
    const { start, end } = passage.stretch;
    const seen = this.#candidates(passage, name)?.filter(
      ({ scope, isFunction }) => passage.own || (!isFunction && isOpen(scope, passage, start, end)),
    );
    return seen && rivalsAmong(seen, passage);
  }

  /** A using-directive counts as declaring, where it stands, each name of its namespace. */
  #candidates(passage: Passage, name: string): Declaration[] | undefined {
    const declared = this.#givers.get(name);
    if (!declared || (declared.length === 1 && !passage.own)) return undefined;
    let all = this.#withDirectives.get(name);
    if (!all) {
      all = declared.flatMap((giver) => this.#throughDirectives(giver, [giver.scope]));
      this.#withDirectives.set(name, all);
    }
    return all.some((giver) => isFlipped(passage, giver)) ? all : undefined;
  }

  #throughDirectives(giver: Declaration, path: string[]): Declaration[] {
    const directives = (this.#directives.get(giver.scope) ?? []).filter(
      ({ scope }) => !path.includes(scope),
    );
    const copies = directives.flatMap(({ scope, passage }) =>
      this.#throughDirectives({ ...giver, scope, passage: laterOf(giver.passage, passage) }, [
        ...path,
        scope,
      ]),
    );
    return [giver, ...copies];
  }

  #isNamedBy(qualifier: string, scope: string, passage: Passage): boolean {
    return (
      lastName(scope) === qualifier ||
      passage.scan.refersTo(lastName(scope), qualifier) ||
      (this.#origins.get(qualifier)?.includes(scope) ?? false) ||
      // What looks like a qualifier may be the word before a leading `::`.
      scope === ""
    );
  }
}

/** A stand-in for the moment, in each order, by which both passages have been read. */
function laterOf(a: Passage, b: Passage): Passage {
  return {
    ...b,
    hoistedTurn: Math.max(a.hoistedTurn, b.hoistedTurn),
    plainTurn: Math.max(a.plainTurn, b.plainTurn),
  };
}

/** Whether an unqualified name between two bytes is looked up in `scope`. */
function isOpen(scope: string, { outline, scan }: Passage, start: number, end = start): boolean {
  const within = outline.scopes.filter(
    ({ offset }, index, all) => offset <= end && start < (all[index + 1]?.offset ?? Infinity),
  );
  return (
    scope === "" ||
    within.some((own) => `${own.scope}::`.startsWith(`${scope}::`)) ||
    scan.refersTo(lastName(scope))
  );
}

function lastName(scope: string): string {
  return scope.slice(scope.lastIndexOf(":") + 1);
}

function rivalsAmong(givers: Declaration[], passage: Passage): Giver[] | undefined {
  // With one meaning there is nothing to mistake it for. A source's own text is held to more:
  // using a name before its header must stay the error that it is.
  const sole = givers.every(({ meaning }) => meaning === givers[0]?.meaning);
  if (sole && (!passage.own || givers[0]?.passage.platform)) return undefined;
  // The same meaning from a nearer scope may hide a rival, so the scope counts too.
  const placed = givers.map((giver) => ({
    ...giver,
    meaning: `${giver.meaning} in ${giver.scope}`,
  }));
  const own = placed.filter((giver) => giver.passage === passage).map(({ meaning }) => meaning);
  const visible = (meanings: string[]) => [...new Set([...meanings, ...own])].sort().join();
  return differsByOrder(passage, placed, visible) ? flipped(passage, givers) : undefined;
}
