import type { Callable } from "../../model/model.js";
import { isOmittable, parametersOf } from "../plan/parameters.js";
import { parameterNames } from "../text/identifiers.js";
import { call, enclosed, generic, type Code } from "../text/layout.js";
import { Relations } from "./relations.js";
import { annotation, parameterList, resultOf } from "./signatures.js";
import type { Scope } from "./symbols.js";
import { commentOf, keyComment, type Comment } from "./tsdoc.js";

/** What follows the name in one declared overload. */
export interface Overload {
  code: Code;
  comment: Comment;
}

/** The object that a call by name takes. */
export interface ArgumentsInterface {
  name: string;
  typeParameters: Code;
  keys: { name: string; annotation: Code; comment: Comment }[];
}

const ASYNC_DOC = "The same call, off the JavaScript thread.";

/**
 * The overloads that one C++ callable is declared as. The positional one comes last, since that is
 * the one that `Parameters`, `bind` and `call` see.
 */
export class CallForms {
  private readonly relations: Relations;

  /** `argumentsName` is the interface for a call by name, if the callable can be called so. */
  constructor(
    readonly callable: Callable,
    private readonly scope: Scope,
    readonly argumentsName: string | undefined,
    private readonly isConstructor = false,
  ) {
    this.relations = new Relations(isConstructor ? [] : parametersOf(callable), scope);
  }

  get arguments(): ArgumentsInterface | undefined {
    if (this.argumentsName === undefined) return undefined;
    const { relations } = this;
    const parameters = parametersOf(this.callable);
    const names = parameterNames(parameters.map(({ name }) => name));
    return {
      name: this.argumentsName,
      typeParameters: generic(
        "",
        ...relations.inferred({ optional: true }),
        ...relations.derived(),
      ),
      keys: parameters.map((parameter, index) => ({
        name: names[index] ?? "",
        annotation: annotation(parameter, relations, isOmittable(parameter)),
        comment: keyComment(parameter),
      })),
    };
  }

  /** `notes` go into their comments. */
  blocking(notes: string[] = []): Overload[] {
    const comment = commentOf(this.callable, notes);
    const result = this.isConstructor ? "" : [": ", resultOf(this.callable, this.scope)];
    const positional = parameterList(this.callable, this.scope, this.relations);
    return [
      ...this.byName().map((list) => ({
        code: [list, result],
        comment: { ...comment, parameters: [] },
      })),
      { code: [positional, result], comment },
    ];
  }

  /**
   * `blockingType` gives the type of the blocking form, whose parameters these then need not
   * repeat. It is given the type arguments, and gives nothing if no type can name that form.
   */
  async(blockingType: (typeArguments: string[]) => Code | undefined): Overload[] {
    const { callable, scope, relations } = this;
    const type = parametersOf(callable).length > 0 && blockingType(relations.inferredNames);
    const positional = type
      ? [
          generic("", ...relations.inferred()),
          enclosed("(", [["...args: ", generic(scope.builtIn("Parameters"), type)]], ")"),
        ]
      : parameterList(callable, scope, relations);
    const result = generic(scope.builtIn("Promise"), resultOf(callable, scope));
    const comment = { doc: { text: ASYNC_DOC, deprecated: callable.doc?.deprecated } };
    return [...this.byName(), positional].map((list) => ({ code: [list, ": ", result], comment }));
  }

  private byName(): Code[] {
    if (this.argumentsName === undefined) return [];
    const type = generic(this.argumentsName, ...this.relations.inferredNames);
    return [call(generic("", ...this.relations.inferred()), ["args: ", type])];
  }
}
