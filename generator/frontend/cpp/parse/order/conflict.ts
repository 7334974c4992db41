import { Declarations, type LookupTest } from "./declarations.js";
import { Macros } from "./macros.js";
import type { Giver, Passage } from "./passage.js";
import type { Conflict } from "./replay.js";

/**
 * A precompiled header is read before the source, so its headers change places with each other
 * and with the source's own text. That is harmless when every identifier, wherever it is written,
 * has the same macros and declarations before it in both orders. This finds one that has not.
 */
export function findConflict(
  passages: Passage[],
  predefined: Set<string>,
  mayUseNamespace: LookupTest,
): Conflict | undefined {
  const macros = new Macros(passages, predefined);
  const declarations = new Declarations(passages, mayUseNamespace);
  for (const passage of passages) {
    const conflict = passage.platform
      ? conflictInPlatform(passage, macros)
      : conflictIn(passage, macros, declarations);
    if (conflict) return conflict;
  }
  return undefined;
}

function conflictIn(
  passage: Passage,
  macros: Macros,
  declarations: Declarations,
): Conflict | undefined {
  const { mentions, members } = passage.stretch;
  const expanded = macros.expand(mentions);
  return (
    search(passage, [mentions, expanded, members], (name) => macros.rivals(passage, name)) ??
    search(passage, [mentions], (name) => declarations.rivals(passage, name)) ??
    search(passage, [expanded], (name) => declarations.rivalsInMacro(passage, name))
  );
}

/** Only another header's macro can change the platform's. */
function conflictInPlatform(passage: Passage, macros: Macros): Conflict | undefined {
  const { mentions, members } = passage.stretch;
  return search(passage, [mentions, members], (name) => macros.rivals(passage, name));
}

function search(
  passage: Passage,
  lists: Set<string>[],
  rivalsOf: (name: string) => Giver[] | undefined,
): Conflict | undefined {
  for (const names of lists) {
    for (const name of names) {
      const rivals = rivalsOf(name);
      if (!rivals) continue;
      return {
        files: [...new Set([passage.file, ...rivals.map((rival) => rival.passage.file)])],
        reason: `the order of includes could change what ${name} means`,
      };
    }
  }
  return undefined;
}
