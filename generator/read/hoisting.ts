import { Declarations, type LookupTest } from "./declarations.js";
import { Macros } from "./macros.js";
import type { Conflict, Giver, Passage } from "./reading-order.js";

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
    const { mentions, members } = passage.stretch;
    const expanded = passage.platform ? new Set<string>() : macros.expand(mentions);
    const checks: [Set<string>, (name: string) => Giver[] | undefined][] = [
      [mentions, (name) => macros.rivals(passage, name) ?? declarations.rivals(passage, name)],
      [
        expanded,
        (name) => macros.rivals(passage, name) ?? declarations.rivalsInMacro(passage, name),
      ],
      [members, (name) => macros.rivals(passage, name)],
    ];
    for (const [names, rivalsOf] of checks) {
      for (const name of names) {
        const rivals = rivalsOf(name);
        if (!rivals) continue;
        return {
          files: [...new Set([passage.file, ...rivals.map((rival) => rival.passage.file)])],
          reason: `the order of includes could change what ${name} means`,
        };
      }
    }
  }
  return undefined;
}
