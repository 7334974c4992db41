import type { Cursor } from "../clang/index.js";
import { resolveCall, unconditionalParts, unwrap } from "./calls.js";
import { dependsOnBuild, mayJumpOut, partsOfIf } from "./control-flow.js";
import type { Functions } from "./functions.js";
import { pointersAccessedBy } from "./host-access.js";
import { Locals } from "./locals.js";
import { partsOfCountedLoop, partsOfLoopOverList, partsOfSwitch } from "./statements.js";
import { isStraight } from "./parse-errors.js";
import { allOf, anyOf, forEachIndex, isOperation, make, not, rewrite, type Term } from "./terms.js";

const EXITS = ["next", "returns", "breaks", "continues"] as const;

/** For each way out of a statement other than a throw: what must be true for it to be taken. */
type Outcome = Record<(typeof EXITS)[number], Term>;

const NEXT: Outcome = { next: 1, returns: 0, breaks: 0, continues: 0 };
const THROWS: Outcome = { ...NEXT, next: 0 };
/** Any jump that is not understood counts as a return, since no later check can be relied on. */
const RETURNS: Outcome = { ...THROWS, returns: 1 };
const MAY_RETURN: Outcome = { ...NEXT, returns: 1 };

/** A term that is true whenever the function returns. */
export function readPrecondition(definition: Cursor, functions: Functions): Term {
  const { body } = definition;
  if (body?.kind !== "CompoundStmt") return 1;
  const statements = new CheckWalk(definition, functions).statementsOf(body);
  return sequence([...statements, RETURNS]).returns;
}

function outcome(exit: (name: keyof Outcome) => Term): Outcome {
  return Object.fromEntries(EXITS.map((name) => [name, exit(name)])) as Outcome;
}

/** Folds from the end, so that each statement's term appears once. */
function sequence(steps: Outcome[]): Outcome {
  return steps.reduceRight(
    (rest, first) =>
      outcome((exit) => anyOf(exit === "next" ? 0 : first[exit], allOf(first.next, rest[exit]))),
    NEXT,
  );
}

function branch(condition: Term, then: Outcome, otherwise: Outcome): Outcome {
  return outcome((exit) => {
    const [a, b] = [then[exit], otherwise[exit]];
    if (a === b) return a;
    return anyOf(allOf(b === 1 ? 1 : condition, a), allOf(a === 1 ? 1 : not(condition), b));
  });
}

/** Visits each statement once, in source order, which is also how `Locals` must see them. */
class CheckWalk {
  readonly #locals: Locals;
  /** Numbers calls and loops, to keep their symbols apart. */
  #count = 0;

  constructor(
    private readonly definition: Cursor,
    private readonly functions: Functions,
  ) {
    this.#locals = new Locals(definition, functions);
  }

  statementsOf(block: Cursor): Outcome[] {
    const { errors } = this.functions;
    const steps: Outcome[] = [];
    for (const [index, statement] of block.children.entries()) {
      const step = errors.isIntactUpTo(block, index) ? this.#statement(statement) : RETURNS;
      if (step.next === 0) return [...steps, dependsOnBuild(block, statement) ? RETURNS : step];
      steps.push(step);
    }
    return errors.isIntactUpTo(block, steps.length) ? steps : [...steps, RETURNS];
  }

  #statement(statement: Cursor): Outcome {
    const { kind, children } = statement;
    switch (kind) {
      case "CompoundStmt":
        return sequence(this.statementsOf(statement));
      case "DeclStmt":
        return sequence(children.map((declaration) => this.#declaration(declaration)));
      case "IfStmt":
        return this.#if(statement);
      case "SwitchStmt":
        return this.#switch(statement);
      case "DoStmt":
        return this.#do(statement);
      case "ForStmt":
        return this.#for(statement);
      case "CXXForRangeStmt":
        return this.#forEach(statement);
      case "ReturnStmt":
        return sequence([...children.map((value) => this.#statement(value)), RETURNS]);
      case "BreakStmt":
        return { ...THROWS, breaks: 1 };
      case "ContinueStmt":
        return { ...THROWS, continues: 1 };
    }
    // `[[likely]]` and other attributes wrap their statement.
    if (kind === "UnexposedStmt" && children[0] && !children[1])
      return this.#statement(children[0]);
    if (unwrap(statement).kind === "ConditionalOperator") return this.#if(unwrap(statement));
    const skipped = this.#skip(statement);
    return statement.isExpression && skipped === NEXT ? this.#expression(statement) : skipped;
  }

  /** Steps over code whose checks, if it has any, do not count. */
  #skip(node: Cursor): Outcome {
    this.#locals.pass(node);
    const mayHaveLostAJump = this.functions.errors.affect(node) && !isStraight(node);
    return mayHaveLostAJump || mayJumpOut(node) ? MAY_RETURN : NEXT;
  }

  #declaration(variable: Cursor): Outcome {
    this.#locals.declare(variable);
    const { initializer } = variable;
    if (!initializer) return NEXT;
    if (mayJumpOut(initializer)) return MAY_RETURN;
    return variable.hasGlobalStorage ? NEXT : this.#expression(initializer);
  }

  #if(statement: Cursor): Outcome {
    const parts = partsOfIf(statement);
    if (!parts) return this.#skip(statement);
    const setup = parts.setup.map((part) =>
      part.isDeclaration ? this.#declaration(part) : this.#statement(part),
    );
    setup.push(this.#statement(parts.condition));
    const condition = this.#locals.expressions.read(parts.condition);
    const then = this.#statement(parts.then);
    let otherwise = parts.otherwise ? this.#statement(parts.otherwise) : NEXT;
    if (parts.otherwise && dependsOnBuild(statement, parts.otherwise))
      otherwise = { ...otherwise, next: 1 };
    if (this.functions.errors.affect(statement)) {
      // The compiler leaves an empty statement, or in a macro no trace, for one that it drops.
      const hasEmptyBranch = [parts.then, parts.otherwise].some((b) => b?.kind === "NullStmt");
      if (hasEmptyBranch || (then.next !== 0 && otherwise.next !== 0)) return MAY_RETURN;
    }
    const whole = sequence([...setup, branch(condition, then, otherwise)]);
    return whole.next !== 1 && isDebugCheck(statement) ? this.#skip(statement) : whole;
  }

  #switch(statement: Cursor): Outcome {
    const parts = this.functions.errors.affect(statement) ? undefined : partsOfSwitch(statement);
    if (!parts) return this.#skip(statement);
    const setup = this.#statement(parts.tested);
    const { expressions } = this.#locals;
    const tested = expressions.read(parts.tested);
    const matches = (values: Cursor[]): Term =>
      values.reduce<Term>(
        (any, v) => make("||", [any, make("==", [tested, expressions.read(v)])]),
        0,
      );
    const noMatch = not(matches(parts.items.flatMap(({ cases }) => cases)));
    const steps = parts.items.map((each) => this.#statement(each.statement));
    const entries = parts.items.flatMap(({ cases, isDefault }, index) => {
      const entered = anyOf(matches(cases), isDefault ? noMatch : 0);
      return entered === 0 ? [] : sequence([{ ...NEXT, next: entered }, ...steps.slice(index)]);
    });
    if (!parts.items.some(({ isDefault }) => isDefault)) entries.push({ ...NEXT, next: noMatch });
    const all = outcome((exit) => anyOf(...entries.map((entry) => entry[exit])));
    return sequence([setup, { ...all, next: anyOf(all.next, all.breaks), breaks: 0 }]);
  }

  /** The first round always runs. */
  #do(statement: Cursor): Outcome {
    const [body, condition] = statement.children;
    if (!body) return this.#skip(statement);
    const runsOnce = condition?.evaluate() === 0n;
    if (!runsOnce && this.#skip(statement) !== NEXT) return MAY_RETURN;
    const { next, returns, breaks, continues } = this.#statement(body);
    return { ...NEXT, next: anyOf(next, breaks, continues), returns };
  }

  /** `for (int i = start; i < end; ++i)` without a jump out: each round's checks hold. */
  #for(statement: Cursor): Outcome {
    const skipped = this.#skip(statement);
    const parts =
      skipped === NEXT ? partsOfCountedLoop(statement, this.functions.writes) : undefined;
    const end = parts ? this.#locals.expressions.read(parts.end) : null;
    const round = parts && end !== null && this.#round(parts.counter, parts.body);
    if (!round) return skipped;
    const rounds = forEachIndex(end, (index) => (index < parts.start ? 1 : round(index)));
    return { ...NEXT, next: allOf(rounds) };
  }

  /** `for (const auto& t : {a, b, c})`, likewise. */
  #forEach(statement: Cursor): Outcome {
    const skipped = this.#skip(statement);
    const parts = skipped === NEXT ? partsOfLoopOverList(statement) : undefined;
    const values = parts?.items.map((each) => this.#locals.expressions.read(each)) ?? [];
    const round = parts && values.some(isOperation) && this.#round(parts.variable, parts.body);
    return round ? { ...NEXT, next: allOf(...values.map(round)) } : skipped;
  }

  /** What one round of a loop requires, given its variable's value. Nothing if it may be the last. */
  #round(variable: Cursor, body: Cursor): ((value: Term) => Term) | undefined {
    const own = `#${this.#count++}`;
    this.#locals.define(variable, make("symbol", [], own));
    const { next, returns, breaks, continues } = this.#statement(body);
    const round = anyOf(next, continues);
    if (breaks !== 0 || returns !== 0 || round === 1) return undefined;
    return (value) =>
      rewrite(round, ({ op, name = "" }) => {
        if (op !== "symbol") return undefined;
        if (name === own) return value;
        // An outer loop's variable stays. A symbol of the body would be a new one in each round.
        return name.startsWith("#") ? undefined : null;
      });
  }

  #expression(expression: Cursor): Outcome {
    const { functions } = this;
    const { expressions } = this.#locals;
    const conditions: Term[] = [];
    for (const node of unconditionalParts(expression)) {
      if (functions.throws.raises(node)) return THROWS;
      conditions.push(this.#conditionalOperands(node));
      for (const pointer of pointersAccessedBy(node))
        conditions.push(make("readable", [expressions.read(pointer)]));
      const call = node.kind === "CallExpr" ? resolveCall(node) : undefined;
      if (!call) continue;
      conditions.push(
        functions.matchers.conditionOf(call, expressions, this.definition) ??
          functions.preconditionOfCall(call, expressions, this.#count++),
      );
    }
    return { ...NEXT, next: allOf(...conditions) };
  }

  /** What the branches of a `?:` require, as in `ok ? n : throw Error()`. */
  #conditionalOperands({ kind, children }: Cursor): Term {
    if (kind !== "ConditionalOperator") return 1;
    const [then = NEXT, otherwise = NEXT] = children.slice(1).map((each) => this.#expression(each));
    if (then.next === 1 && otherwise.next === 1) return 1;
    return branch(this.#locals.expressions.read(children[0]), then, otherwise).next;
  }
}

/** Like `assert`, these vanish under NDEBUG, which the library may have been built with. */
function isDebugCheck(statement: Cursor): boolean {
  const at = statement.expansionPosition;
  const [name] = at ? statement.unit.tokens({ ...at, start: at.offset, end: at.offset + 1 }) : [];
  return /(^|_)DCHECK/.test(name?.text ?? "");
}
