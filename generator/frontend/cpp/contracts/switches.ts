import type { Cursor } from "../clang/index.js";
import type { Throws } from "./control-flow.js";

/** For a `switch` whose default throws: what it tests, and the values of its cases. */
export function exhaustiveSwitch(
  statement: Cursor,
  throws: Throws,
): { tested: Cursor; cases: Cursor[] } | undefined {
  const [tested, body, more] = statement.children;
  if (!tested?.isExpression || body?.kind !== "CompoundStmt" || more) return undefined;
  const cases: Cursor[] = [];
  let rejects = false;
  for (const [index, item] of body.children.entries()) {
    let inner: Cursor | undefined = item;
    let isDefault = false;
    for (; inner && /^(Case|Default)Stmt$/.test(inner.kind); inner = inner.children.at(-1)) {
      if (inner.kind === "DefaultStmt") isDefault = true;
      else if (inner.children.length === 2) cases.push(...inner.children.slice(0, 1));
    }
    if (!inner || inner.kind === "NullStmt") return undefined;
    if (isDefault) rejects = throws.inSequence([inner, ...body.children.slice(index + 1)]);
  }
  return rejects && isSpelledOut(statement, cases.length) ? { tested, cases } : undefined;
}

/**
 * Cases that come from macros or are under `#if` depend on flags, which need not be those that
 * the library was built with. A macro that expands to nothing shows as a stray word before a label.
 */
function isSpelledOut(statement: Cursor, caseCount: number): boolean {
  const words = statement.tokens().flatMap(({ kind, text }) => (kind === "comment" ? [] : text));
  const startsCleanly = (word: string, index: number): boolean =>
    !(word === "case" || word === "default" || index === words.length - 1) ||
    /^[{};:]$/.test(words[index - 1] ?? "");
  return (
    words[0] === "switch" &&
    !words.includes("#") &&
    words.filter((word) => word === "case").length === caseCount &&
    words.every(startsCleanly)
  );
}
