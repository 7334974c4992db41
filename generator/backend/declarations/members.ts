import type { Callable } from "../../model/model.js";
import { ancestorsOf, subclassesOf, type ClassPlan } from "../plan/classes.js";
import type { MethodGroup } from "../plan/members.js";
import { isCallableByName } from "../plan/parameters.js";
import type { SdkNode } from "../plan/tree.js";
import { stringLiteral } from "../text/escape.js";
import { memberName, pascalCase } from "../text/identifiers.js";
import type { Code } from "../text/layout.js";
import { CallForms, type Overload } from "./call-forms.js";
import {
  declaredMethods,
  declaredStatics,
  fieldConstructors,
  methodName,
  properties,
  type Member,
} from "./classes.js";
import type { DeclarationMap } from "./source-map.js";
import type { Scope, Symbols } from "./symbols.js";
import type { Comment } from "./tsdoc.js";

/** One declaration. With a `body`, `code` is what precedes its braces and `end` what follows. */
export interface Line {
  comment?: Comment;
  code: Code;
  body?: Line[];
  end?: string;
}

/** Declares every way to call what one node holds, and collects the interfaces that those need. */
export class Members {
  /** To be declared beside the node. */
  readonly argumentInterfaces: Line[] = [];
  private readonly scope: Scope;

  constructor(
    private readonly node: SdkNode,
    private readonly symbols: Symbols,
    private readonly map: DeclarationMap,
  ) {
    this.scope = symbols.around(node);
  }

  /** Its forms beside its namespace, and inside it, where other names are in scope. */
  ofFunction(model: Callable): [CallForms, CallForms] {
    const outside = this.forms(model, "");
    const inside = new CallForms(model, this.symbols.inside(this.node), outside.argumentsName);
    return [outside, inside];
  }

  ofClass(plan: ClassPlan): Line[] {
    const constructors = plan.model.constructors.flatMap((model) =>
      this.lines(
        "constructor",
        model.location ? model : { ...model, location: plan.model.location },
        this.forms(model, "New", true).blocking(),
      ),
    );
    const plain = ({ before, name, after, comment, source }: Member): Line => ({
      comment,
      code: [before, this.map.mark(name, source), after, ";"],
    });
    const self = this.scope.declared(plan.node);
    const parent = ancestorsOf(plan).find(hasAsync);
    const inherited = parent ? ` & ${this.scope.declared(parent.node)}["async"]` : "";
    return [
      ...constructors,
      ...fieldConstructors(plan, this.scope).map(plain),
      ...declaredStatics(plan).map((group) => this.static(self, group)),
      ...properties(plan, this.scope).map(plain),
      ...this.methods(self, declaredMethods(plan), hasAsync(plan), inherited),
    ];
  }

  ofInterface(self: string, groups: MethodGroup[]): Line[] {
    const hasAsync = groups.length > 0 && !groups.some(({ name }) => name === "async");
    return this.methods(self, groups, hasAsync, "");
  }

  private methods(
    self: string,
    groups: MethodGroup[],
    hasAsync: boolean,
    inherited: string,
  ): Line[] {
    const declared = groups.map((group) =>
      this.overloads(self, group, methodName(group), methodName(group)),
    );
    const lines = declared.flatMap(({ blocking }) => blocking);
    if (!hasAsync) return lines;
    const comment = { notes: ["The same methods, off the JavaScript thread."] };
    const body = declared.flatMap(({ async }) => async);
    return [...lines, { comment, code: "readonly async:", body, end: `${inherited};` }];
  }

  /** A property, because a method cannot have an `async` of its own. */
  private static(self: string, group: MethodGroup): Line {
    const { blocking, async } = this.overloads(`(typeof ${self})`, group, "", "async");
    const [first] = group.overloads;
    return {
      comment: { doc: group.overloads.length === 1 ? first?.doc : undefined },
      code: ["static readonly ", this.map.mark(memberName(group.name), first), ":"],
      body: [...blocking, ...async],
      end: ";",
    };
  }

  private overloads(
    owner: string,
    { name, overloads }: MethodGroup,
    blockingName: string,
    asyncName: string,
  ): Record<"blocking" | "async", Line[]> {
    const all = overloads.map((model) => this.forms(model, pascalCase(name)));
    // `Parameters` sees only the last overload, and an indexed type takes no type arguments.
    const blockingType = (typeArguments: string[]): Code | undefined =>
      overloads.length + typeArguments.length > 1 ? undefined : `${owner}[${stringLiteral(name)}]`;
    return {
      blocking: all.flatMap((forms) => this.lines(blockingName, forms.callable, forms.blocking())),
      async: all.flatMap((forms) =>
        this.lines(asyncName, forms.callable, forms.async(blockingType)),
      ),
    };
  }

  private lines(name: string, source: Callable, overloads: Overload[]): Line[] {
    return overloads.map(({ code, comment }) => ({
      comment,
      code: [this.map.mark(name, source), code, ";"],
    }));
  }

  private forms(model: Callable, member: string, isConstructor = false): CallForms {
    const name = isCallableByName(model)
      ? this.symbols.helperName(this.node, `${pascalCase(this.node.name)}${member}Arguments`)
      : undefined;
    const forms = new CallForms(model, this.scope, name, isConstructor);
    const declared = forms.arguments;
    if (declared) {
      this.argumentInterfaces.push({
        code: ["export interface ", this.map.mark(declared.name, model), declared.typeParameters],
        body: declared.keys.map(({ name, annotation, comment }) => ({
          comment,
          code: [this.map.mark(name, model), annotation, ";"],
        })),
      });
    }
    return forms;
  }
}

/** A registered member called `async` takes its place, and its type could not override this one. */
function hasAsync(plan: ClassPlan): boolean {
  const family = [plan, ...ancestorsOf(plan), ...subclassesOf(plan)];
  const isTaken = family.some(({ fields, methods }) =>
    [...fields, ...methods].some(({ name }) => name === "async"),
  );
  return plan.methods.length > 0 && !isTaken;
}
