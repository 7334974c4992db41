import type { ByteRange, ClangDiagnostic, Cursor } from "../clang/index.js";

/**
 * Finds where a unit's syntax tree cannot be trusted. The compiler drops a statement that has an error,
 * and drops one that uses a broken declaration silently; either may have held a `return`.
 */
export class ParseErrors {
  /** `bodies` are the function bodies that the errors are confined to, if they all are. */
  constructor(
    private readonly errors: ClangDiagnostic[],
    private readonly bodies: ByteRange[] | undefined,
  ) {}

  /** Whether the compiler may have dropped something from this node. */
  affect(node: Cursor): boolean {
    if (this.bodies?.length === 0) return false;
    const own = node.extent;
    if (!own || !this.bodies) return true;
    return this.bodies.some(
      ({ file, start, end }) => file === own.file && start <= own.end && own.start <= end,
    );
  }

  /** Whether the tree holds a block's statement and what precedes it, or its end after the last. */
  isIntactUpTo(block: Cursor, index: number): boolean {
    if (!this.affect(block)) return true;
    const whole = block.extent;
    const end = whole && { ...whole, start: whole.end };
    const own = index < block.children.length ? block.children[index]?.extent : end;
    if (!whole || own?.file !== whole.file) return false;
    const start =
      index === 0 ? whole.start : (block.children[index - 1]?.extent?.end ?? whole.start);
    const gap = start < own.start ? block.unit.tokens({ ...own, start, end: own.start }) : [];
    const isBlank = gap.every(({ kind, text }) => kind === "comment" || /^[{};]$/.test(text));
    return isBlank && !this.#hasError({ ...own, start: Math.min(start, own.start) });
  }

  /** Whether a block has lost no statement, and has no branch that may have lost one. */
  isIntact(block: Cursor): boolean {
    return (
      !this.affect(block) ||
      block.children.every((child, index) => isStraight(child) && this.isIntactUpTo(block, index))
    );
  }

  #hasError({ file, start, end }: ByteRange): boolean {
    return this.errors.some(
      ({ position: at }) => at?.file === file && at.offset >= start && at.offset <= end,
    );
  }
}

export function isStraight(statement: Cursor): boolean {
  return statement.isExpression || /^(DeclStmt|NullStmt|ReturnStmt)$/.test(statement.kind);
}
