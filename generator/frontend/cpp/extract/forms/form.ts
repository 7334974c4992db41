import type { Cursor } from "../../clang/index.js";
import type { SourceLocation } from "../../../../model/diagnostic.js";
import { readCallable } from "../callable.js";
import { Unbindable } from "../unbindable.js";
import { constantText } from "../syntax/constants.js";
import { receiverOf, unwrap, type Operand } from "../syntax/expressions.js";
import type { TypeResolver } from "../types/resolver.js";
import type { CallableFacts, Registration } from "../unit-facts.js";

/** Reads one kind of registering call. It throws `Unbindable` when it cannot. */
export type Form = (site: Site) => Registration;

/** One call of a function that registers something. */
export class Site {
  /** What a problem is reported under, once it is known. */
  subject: string | undefined;

  constructor(
    readonly types: TypeResolver,
    readonly call: Cursor,
    readonly callee: Cursor,
    readonly operands: Operand[],
  ) {}

  /** A chain is one expression, so each link is placed at its own member name. */
  get location(): SourceLocation | undefined {
    const [access] = this.call.children;
    return (access?.kind === "MemberRefExpr" ? access : this.call).location;
  }

  operand(index: number): Operand {
    const operand = this.operands[index];
    if (!operand) throw new Unbindable("broken-registration", "the call lacks an argument");
    return operand;
  }

  /** The first argument; for a member, `typeKey` is its class. */
  name(typeKey?: string): string {
    const name = constantText(this.operand(0));
    if (name === undefined) {
      const what = typeKey === undefined ? "its name" : `the name of a member of ${typeKey}`;
      throw new Unbindable("run-time-name", `${what} is computed at run time`);
    }
    this.subject = typeKey === undefined ? name : `${typeKey}.${name}`;
    return name;
  }

  /** The second argument, as a typed callable. */
  callable({ hidesSelf = false } = {}): CallableFacts {
    const { callee: user, comment } = this;
    return readCallable(this.types, this.operand(1), { hidesSelf, user, comment });
  }

  /**
   * The doc comment between the previous link of the chain and this link's callable. `undefined`
   * leaves it to clang, which finds one above the statement, or above a lambda's variable.
   */
  get comment(): string | undefined {
    const receiver = receiverOf(this.call);
    const previous = receiver?.extent;
    const callable = this.call.arguments[1] ?? this.call.children[0];
    const end = callable?.position;
    if (!receiver || !previous || !callable) return undefined;
    const between = end?.file === previous.file && end.offset > previous.end;
    const comments = (
      between ? this.call.unit.tokens({ ...previous, start: previous.end, end: end.offset }) : []
    )
      .filter(({ kind, text }) => kind === "comment" && /^\/(\/[/!]|\*[*!])(?!<)/.test(text))
      .map(({ text }) => text);
    const followsLink = receiverOf(unwrap(receiver)) && unwrap(callable).kind === "LambdaExpr";
    return comments.length > 0 || followsLink ? comments.join("\n") : undefined;
  }

  /** Runs a form, and turns a problem into an entry that says why. */
  read(form: Form): Registration {
    try {
      return { ...form(this), location: this.location };
    } catch (error) {
      if (error instanceof Unbindable) return error.toRegistration(this.subject, this.location);
      throw error;
    }
  }
}
