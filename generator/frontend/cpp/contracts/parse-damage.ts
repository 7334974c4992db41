import type { ByteRange, Cursor, Position, TranslationUnit } from "../clang/index.js";

/**
 * Where a unit's syntax tree cannot be trusted. The compiler drops a statement that has an error,
 * and drops one that uses a broken declaration without a word; either may have held a `return`.
 */
export class ParseErrors {
  #errors: (Position | undefined)[] | undefined;

  constructor(private readonly unit: TranslationUnit) {}

  get exists(): boolean {
    return this.#positions.length > 0;
  }

  /** Whether the tree holds all that is written from a block's start to one statement's end. */
  isIntactUpTo(block: Cursor, index: number): boolean {
    if (!this.exists) return true;
    const whole = block.extent;
    const own = block.children[index]?.extent;
    if (!whole || own?.file !== whole.file) return false;
    const start =
      index === 0 ? whole.start : (block.children[index - 1]?.extent?.end ?? whole.start);
    const gap = start < own.start ? this.unit.tokens({ ...own, start, end: own.start }) : [];
    const isBlank = gap.every(({ kind, text }) => kind === "comment" || /^[{};]$/.test(text));
    return isBlank && !this.#hasError({ ...own, start: Math.min(start, own.start) });
  }

  /** Whether a block has lost no statement, and has no branch that may have lost one. */
  isIntact(block: Cursor): boolean {
    return (
      !this.exists ||
      block.children.every((child, index) => isStraight(child) && this.isIntactUpTo(block, index))
    );
  }

  #hasError({ file, start, end }: ByteRange): boolean {
    return this.#positions.some(
      (at) => at?.file === file && at.offset >= start && at.offset <= end,
    );
  }

  get #positions(): (Position | undefined)[] {
    return (this.#errors ??= this.unit.errors().map(({ position }) => position));
  }
}

export function isStraight(statement: Cursor): boolean {
  return statement.isExpression || /^(DeclStmt|NullStmt|ReturnStmt)$/.test(statement.kind);
}
