import type { TensorContract } from "../../model/contract.js";
import type { SdkPlan } from "../plan/plan.js";
import { descendants, type SdkNode } from "../plan/tree.js";
import { freeName, isTypeName, isValueName, valueName } from "../text/identifiers.js";
import type { Code } from "../text/layout.js";

/** How types are spelled at one place in the declarations. */
export interface Scope {
  plan: SdkPlan;
  /** A type of the runtime, such as `Tensor`. */
  runtime(name: string): string;
  /** A type of the language, such as `Map`. */
  builtIn(name: string): string;
  /** A class, enum or module view of the SDK. */
  declared(node: SdkNode): string;
  /** Inside a generic signature: a tensor's dtype or device, where another tensor decides it. */
  shared?(contract: TensorContract, property: "dtype" | "device"): Code | undefined;
}

/**
 * Names in a namespace hide the same names further out, and users' names may be any. This finds,
 * for each place, a spelling that means what it should.
 */
export class Symbols {
  /** The names under which the file imports the runtime and itself, once it has used them. */
  readonly imports: { runtime: string | undefined; self: string | undefined } = {
    runtime: undefined,
    self: undefined,
  };
  /** Nodes whose name cannot be declared, with the name that they have instead. */
  private readonly aliases = new Map<SdkNode, string>();
  /** The names of the helper types in each namespace. */
  private readonly helpers = new Map<SdkNode | undefined, Set<string>>();
  private readonly runtimeName: string;
  private readonly selfName: string;

  constructor(private readonly plan: SdkPlan) {
    const nodes = descendants(plan.root);
    const names = new Set(plan.names);
    const isTaken = (name: string): boolean => names.has(name);
    for (const node of nodes) {
      if (holdsTypes(node) ? isTypeName(node.name) : isValueName(node.name)) continue;
      const alias = valueName(node.name, isTaken);
      names.add(alias);
      this.aliases.set(node, alias);
    }
    this.runtimeName = isTaken("ffi") ? freeName("runtime", isTaken) : "ffi";
    this.selfName = freeName("sdk", isTaken);
  }

  aliasOf(node: SdkNode): string | undefined {
    return this.aliases.get(node);
  }

  /** A name for a type of ours that is declared beside `node`. It hides no other name. */
  helperName(node: SdkNode, wanted: string): string {
    const namespace = this.enclosing(node);
    const name = freeName(
      wanted,
      (each) => this.plan.names.has(each) || this.seesHelper(each, namespace),
    );
    this.helpers.set(namespace, (this.helpers.get(namespace) ?? new Set()).add(name));
    return name;
  }

  private seesHelper(name: string, from: SdkNode | undefined): boolean {
    if (!from) return false;
    return (
      Boolean(this.helpers.get(from)?.has(name)) || this.seesHelper(name, this.enclosing(from))
    );
  }

  /** No qualified name leads through a quoted one, so such types are declared at the top. */
  isHoisted(node: SdkNode): boolean {
    return this.aliases.has(node) && node.parent !== this.plan.root && holdsTypes(node);
  }

  /** The scope inside the namespace of `node`. */
  inside(node: SdkNode): Scope {
    return {
      plan: this.plan,
      runtime: (name) => `${(this.imports.runtime = this.runtimeName)}.${name}`,
      builtIn: (name) => (this.lookUp(name, node, declaresType) ? `globalThis.${name}` : name),
      declared: (target) => this.reference(target, node),
    };
  }

  /** The scope in which `node` itself is declared. */
  around(node: SdkNode): Scope {
    return this.inside(this.enclosing(node) ?? node);
  }

  private enclosing(node: SdkNode): SdkNode | undefined {
    return this.isHoisted(node) ? this.plan.root : node.parent;
  }

  private lookUp(
    name: string,
    from: SdkNode | undefined,
    counts: (node: SdkNode) => boolean,
  ): SdkNode | undefined {
    if (!from) return undefined;
    const found = from.children.get(name);
    return found && counts(found) ? found : this.lookUp(name, this.enclosing(from), counts);
  }

  /** The shortest qualified name that reaches `target`. */
  private reference(target: SdkNode, from: SdkNode): string {
    const path: string[] = [];
    for (let node = target; node.parent; node = node.parent) {
      const alias = this.aliases.get(node);
      path.unshift(alias ?? node.name);
      if (alias || this.lookUp(node.name, from, () => true) === node) return path.join(".");
    }
    return [(this.imports.self = this.selfName), ...path].join(".");
  }
}

function declaresType(node: SdkNode): boolean {
  return Boolean(node.class ?? node.enum ?? node.module);
}

function holdsTypes(node: SdkNode): boolean {
  return declaresType(node) || [...node.children.values()].some(holdsTypes);
}
