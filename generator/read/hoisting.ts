import type { Conflict, Passage } from "./reading-order.js";

// A precompiled header is read before the source, so its headers change places with each other
// and with the source's own text. That is harmless when every identifier, wherever it is written,
// has the same macros and the same declarations before it in both orders.

/** One place where a name is given a meaning. Equal `meaning`s are interchangeable. */
interface Giver {
  passage: Passage;
  meaning: string;
}

interface Declaration extends Giver {
  scope: string;
}

/** The first identifier that could mean something else in the two orders. */
export function findConflict(passages: Passage[]): Conflict | undefined {
  const macros = indexMacros(passages);
  const { declarations, nominated } = indexDeclarations(passages);
  const expansions = new Expansions(macros);

  for (const passage of passages) {
    const { mentions, members } = passage.stretch;
    const names = passage.platform ? mentions : expansions.of(mentions);
    const flipped = ({ passage: other }: Giver) =>
      other.hoistedTurn < passage.hoistedTurn !== other.plainTurn < passage.plainTurn;
    const conflict = (name: string, givers: Giver[]): Conflict => ({
      files: [passage.file, ...givers.filter(flipped).map((giver) => giver.passage.file)],
      reason: `the order of includes could change what ${name} means`,
    });

    for (const name of [...names, ...members]) {
      const givers = macros.get(name);
      if (givers?.some(flipped) && macroDiffers(passage, givers)) return conflict(name, givers);
    }
    if (passage.platform) continue;

    const inReach = ({ scope }: Declaration) =>
      scope === "" ||
      nominated.has(scope) ||
      passage.outline.scopes.includes(scope) ||
      names.has(scope.slice(scope.lastIndexOf(":") + 1));
    for (const name of names) {
      const all = declarations.get(name);
      if (!all?.some(flipped)) continue;
      const givers = all.filter(inReach);
      if (declarationsDiffer(passage, givers)) return conflict(name, givers);
    }
  }
  return undefined;
}

function before<T extends Giver>(
  passage: Passage,
  givers: T[],
  turn: "hoistedTurn" | "plainTurn",
): T[] {
  return givers
    .filter((giver) => giver.passage[turn] < passage[turn])
    .sort((a, b) => a.passage[turn] - b.passage[turn]);
}

function macroDiffers(passage: Passage, givers: Giver[]): boolean {
  // The platform's headers promise to work in any order among themselves.
  const relevant = passage.platform ? givers.filter((giver) => !giver.passage.platform) : givers;
  const history = (turn: "hoistedTurn" | "plainTurn") =>
    before(passage, relevant, turn)
      .map(({ meaning }) => meaning)
      .filter((meaning, index, all) => meaning !== all[index - 1])
      .join("\n");
  return history("hoistedTurn") !== history("plainTurn");
}

function declarationsDiffer(passage: Passage, givers: Declaration[]): boolean {
  // With one meaning there is nothing to mistake it for. A source's own text is held to more:
  // using a name before its header must stay the error that it is.
  const sole = givers.every(({ meaning }) => meaning === givers[0]?.meaning);
  if (sole && (passage.precompiled || givers[0]?.passage.platform)) return false;
  const own = givers.filter((giver) => giver.passage === passage);
  const visible = (turn: "hoistedTurn" | "plainTurn") =>
    [...new Set([...before(passage, givers, turn), ...own].map(({ meaning }) => meaning))]
      .sort()
      .join();
  return visible("hoistedTurn") !== visible("plainTurn");
}

function indexMacros(passages: Passage[]): Map<string, Giver[]> {
  const macros = new Map<string, Giver[]>();
  for (const passage of passages) {
    for (const [name, lines] of passage.stretch.macros) {
      const temporary = lines[0]?.startsWith("define") && lines.at(-1)?.startsWith("undef");
      if (temporary && !passage.platform) continue;
      append(macros, name, { passage, meaning: passage.platform ? "platform" : lines.join("\n") });
    }
  }
  return macros;
}

/** Also gives the namespaces that a using-directive or an alias lets any file look into. */
function indexDeclarations(passages: Passage[]): {
  declarations: Map<string, Declaration[]>;
  nominated: Set<string>;
} {
  const declarations = new Map<string, Declaration[]>();
  const directives = new Map<string, Declaration[]>();
  for (const passage of passages) {
    const within = ({ offset }: { offset: number }) =>
      passage.start <= offset && offset < passage.stretch.end;
    for (const { name, scope, isFunction } of passage.outline.names.filter(within)) {
      // Functions of one name may be overloads, or differ in their docs and parameter names.
      const variant = isFunction && !passage.platform ? passage.file : "";
      append(declarations, name, { passage, scope, meaning: `${scope} ${variant}` });
    }
    for (const { scope, target } of passage.outline.usingDirectives.filter(within)) {
      append(directives, target, { passage, scope, meaning: `${target} in ${scope}` });
    }
  }
  // A using-directive declares, where it stands, each name of its target that has a rival.
  for (const givers of directives.size > 0 ? declarations.values() : []) {
    const scopes = new Set(givers.map(({ scope }) => scope));
    if (scopes.size > 1) for (const scope of scopes) givers.push(...(directives.get(scope) ?? []));
  }
  return { declarations, nominated: new Set(directives.keys()) };
}

function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** Adds to a set of identifiers those that its macros may expand to. */
class Expansions {
  readonly #bodies = new Map<string, string[]>();

  constructor(readonly macros: Map<string, Giver[]>) {}

  of(mentions: Set<string>): Set<string> {
    const names = new Set(mentions);
    for (const name of names) {
      if (this.macros.has(name)) for (const inner of this.#body(name)) names.add(inner);
    }
    return names;
  }

  #body(name: string): string[] {
    let body = this.#bodies.get(name);
    if (!body) {
      const text =
        this.macros
          .get(name)
          ?.map(({ meaning }) => meaning)
          .join(" ") ?? "";
      body = [...new Set(text.replace(/"[^"\n]*"/g, "").match(/\b[A-Za-z_]\w*/g))];
      this.#bodies.set(name, body);
    }
    return body;
  }
}
