import type { Cursor } from "../clang/index.js";
import { unwrap } from "./calls.js";
import type { Writes } from "./writes.js";

export interface SwitchParts {
  tested: Cursor;
  /** The statements of the body, each with its labels. */
  items: { cases: Cursor[]; isDefault: boolean; statement: Cursor }[];
}

export function partsOfSwitch(statement: Cursor): SwitchParts | undefined {
  const [tested, body, more] = statement.children;
  if (!tested?.isExpression || body?.kind !== "CompoundStmt" || more) return undefined;
  const items = body.children.map((labelled) => {
    const item = { cases: [] as Cursor[], isDefault: false, statement: labelled };
    while (/^(Case|Default)Stmt$/.test(item.statement.kind)) {
      const { kind, children } = item.statement;
      if (kind === "DefaultStmt") item.isDefault = true;
      else if (children.length === 2) item.cases.push(...children.slice(0, 1));
      item.statement = children.at(-1) ?? body;
    }
    return item;
  });
  const labels = items.flatMap(({ cases, isDefault }) => (isDefault ? [...cases, 0] : cases));
  return isSpelledOut(statement, labels.length) ? { tested, items } : undefined;
}

/**
 * Cases that come from macros or are under `#if` depend on flags, which need not be those that the
 * library was built with. A macro that expands to nothing shows as a stray word before a label.
 */
function isSpelledOut(statement: Cursor, labelCount: number): boolean {
  const words = statement.tokens().flatMap(({ kind, text }) => (kind === "comment" ? [] : text));
  const isLabel = (word: string): boolean => word === "case" || word === "default";
  const startsCleanly = (word: string, index: number): boolean =>
    !(isLabel(word) || index === words.length - 1) || /^[{};:]$/.test(words[index - 1] ?? "");
  return (
    words[0] === "switch" &&
    !words.includes("#") &&
    words.filter(isLabel).length === labelCount &&
    words.every(startsCleanly)
  );
}

/** Of `for (T counter = start; counter < end; ++counter) body`, where the body leaves `counter` alone. */
export function partsOfCountedLoop(
  statement: Cursor,
  writes: Writes,
): { counter: Cursor; start: number; end: Cursor; body: Cursor } | undefined {
  const [setup, test, step, body, more] = statement.children;
  const [counter, another] = setup?.kind === "DeclStmt" ? setup.children : [];
  const start = counter?.initializer?.evaluate();
  if (!counter || another || !body || more || typeof start !== "bigint" || start < 0n)
    return undefined;
  const isCounter = (node: Cursor | undefined): boolean =>
    node !== undefined && unwrap(node).kind === "DeclRefExpr" && counter.equals(node.referenced);
  const [left, end] = test && /^(<|!=)$/.test(test.operator ?? "") ? test.children : [];
  if (!end || !isCounter(left) || step?.operator !== "++" || !isCounter(step.children[0])) {
    return undefined;
  }
  const isChanged = [end, body].some(
    (code) => writes.find(code, (v) => v.equals(counter)).length > 0,
  );
  return isChanged ? undefined : { counter, start: Number(start), end, body };
}

/** Of `for (T variable : {items...}) body`, where `T` is the type of the items. */
export function partsOfLoopOverList(
  statement: Cursor,
): { variable: Cursor; items: Cursor[]; body: Cursor } | undefined {
  const [variable, range, body, more] = statement.children;
  if (variable?.kind !== "VarDecl" || !range || !body || more) return undefined;
  const list = unwrap(range);
  const items = list.kind === "InitListExpr" ? list.children : undefined;
  const isUnconverted = items?.every(({ type }) => type.bare.equals(variable.type.bare));
  return items && isUnconverted ? { variable, items, body } : undefined;
}
