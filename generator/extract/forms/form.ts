import type { Cursor } from "../../clang/index.js";
import type { SourceLocation } from "../../model/diagnostic.js";
import { Unbindable } from "../faults.js";
import { constantText } from "../syntax/constants.js";
import type { Operand } from "../syntax/expressions.js";
import type { TypeResolver } from "../types/resolver.js";
import type { Registration } from "../unit-facts.js";

/** Reads one kind of registering call. It throws `Unbindable` when it cannot. */
export type Form = (site: Site) => Registration;

/** One call of a function that registers something. */
export class Site {
  /** What a fault is reported under, once it is known. */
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

  /** Runs a form, and turns a fault into an entry that says why. */
  read(form: Form): Registration {
    try {
      return { ...form(this), location: this.location };
    } catch (error) {
      if (error instanceof Unbindable) return error.toRegistration(this.subject, this.location);
      throw error;
    }
  }
}
