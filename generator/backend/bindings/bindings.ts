import type { ClassModel, FunctionModel } from "../../model/model.js";
import type { ClassPlan } from "../plan/classes.js";
import type { SdkPlan } from "../plan/plan.js";
import { descendants, pathOf, type SdkNode } from "../plan/tree.js";
import { stringLiteral } from "../text/escape.js";
import { isValueName, literalKey, memberName, valueName } from "../text/identifiers.js";
import {
  array,
  call,
  callWithThunk,
  layOut,
  object,
  skippedFunction,
  type Code,
} from "../text/layout.js";
import { render } from "../text/templates.js";
import { executableDescriptor, memberDescriptors, methodDescriptors } from "./classes.js";
import {
  options,
  properties,
  signatureDescriptor,
  type Context,
  type Properties,
} from "./descriptors.js";

/** The first runtime that has everything that the emitted code calls. */
export const LEAST_RUNTIME = "0.2.0";

/** Where the SDK finds native code, relative to itself. */
export interface NativePaths {
  libraries: Map<string, string[]>;
  tvmFfi?: string;
  /** The project's folder, from which the runtime finds both if the SDK was compiled elsewhere. */
  packageRoot?: string;
}

/** The template's own names, and those that a compiler needs when it emits CommonJS. */
const TAKEN = [
  ...["ffi", "api", "t", "sdk", "load"],
  ...["exports", "require", "module", "__filename", "__dirname", "Object", "Promise"],
];

/**
 * With more names than this, making them all would slow the import, so namespaces and classes wait
 * for their first use. Smaller SDKs keep plain objects, through which V8 calls a little faster.
 */
export const MOST_EAGER_NAMES = 500;

/** The one module of an SDK that runs: a lazy descriptor for each function and class. */
export function bindingsSource(plan: SdkPlan, native: NativePaths, { typed = true } = {}): string {
  return render("bindings.ts", new BindingsView(plan, typed).build(native));
}

class BindingsView {
  private readonly taken: Set<string>;
  private readonly isLazy: boolean;
  private readonly libraryNames = new Map<string, string>();
  private readonly context: Context;
  private readonly viewNames = new Map<SdkNode, string>();
  private readonly classNames = new Map<ClassPlan, string>();

  constructor(
    private readonly plan: SdkPlan,
    private readonly typed: boolean,
  ) {
    this.taken = new Set([...TAKEN, ...plan.root.children.keys()]);
    const nodes = descendants(plan.root);
    this.isLazy = nodes.length > MOST_EAGER_NAMES;
    for (const node of nodes) {
      if (node.module) this.viewNames.set(node, this.local(pathOf(node).join("_")));
    }
    const views = [...plan.modules].map(
      ([kind, node]) => [kind, this.viewNames.get(node) ?? ""] as const,
    );
    this.context = { int64: plan.int64, moduleViews: new Map(views) };
  }

  build(native: NativePaths): object {
    const { root, classes, libraries, int64 } = this.plan;
    const statements = [
      ...[...this.viewNames].flatMap(([{ module }, local]) =>
        module ? this.defineView(module, local) : [],
      ),
      ...[...classes.values()].map((plan) => this.defineClass(plan)),
      ...[...root.children.values()].map((node) => this.export(node)),
    ];
    const settings = properties({
      runtime: stringLiteral(LEAST_RUNTIME),
      int64: int64 === "number" && stringLiteral(int64),
      tvmFfi: native.tvmFfi && stringLiteral(native.tvmFfi),
      packageRoot: native.packageRoot && stringLiteral(native.packageRoot),
    });
    return {
      typed: this.typed,
      usesDescriptors: statements.some((text) =>
        /\bt\.\w/.test(text.replace(/"(\\.|[^"\\])*"/g, "")),
      ),
      sdk: layOut(["const sdk = ffi.defineSdk(", settings, ");"], 0),
      libraries: libraries.map((name) => {
        const files = array((native.libraries.get(name) ?? []).map(stringLiteral));
        const local = this.libraryNames.get(name);
        const opening = call("sdk.library", stringLiteral(name), files);
        return layOut([local ? `const ${local} = ` : "", opening, ";"], 0);
      }),
      statements,
    };
  }

  private local(hint: string): string {
    const name = valueName(hint, (candidate) => this.taken.has(candidate));
    this.taken.add(name);
    return name;
  }

  private library(name: string): string {
    const hint = this.plan.libraries.length > 1 ? `${name}Library` : "library";
    const local = this.libraryNames.get(name) ?? this.local(hint);
    this.libraryNames.set(name, local);
    return local;
  }

  private defineView({ model, methods }: NonNullable<SdkNode["module"]>, local: string): string {
    // A module's function may return a module of its own kind, which the compiler cannot infer.
    const annotation = this.typed ? ": (module: ffi.Module) => object" : "";
    const head = `const ${local}${annotation} = ffi.moduleView(${stringLiteral(model.kind)}, () => `;
    return layOut([head, array(methodDescriptors(methods, this.context)), ");"], 0);
  }

  private defineClass(plan: ClassPlan): string {
    const { node, model, parent } = plan;
    const local = this.local(pathOf(node).join("_"));
    this.classNames.set(plan, this.isLazy ? `${local}()` : local);
    const description = properties({
      extends: parent && this.classNames.get(parent),
      call: node.function && this.function(node.function),
      ...registration(model),
      ...memberDescriptors(plan, this.context),
    });
    const callee = `${this.library(plan.library)}.${this.isLazy ? "lazyClass" : "class"}`;
    const head = `const ${local} = ${callee}(${stringLiteral(model.typeKey)}, `;
    return layOut([head, this.isLazy ? skippedFunction(description) : description, ");"], 0);
  }

  private export(node: SdkNode): string {
    const { name } = node;
    const value = [this.value(node), this.typed ? typeAssertion(node) : ""];
    if (isValueName(name) && !TAKEN.includes(name)) {
      return layOut([`export const ${name} = `, value, ";"], 0);
    }
    const local = this.local(name);
    const definition = layOut([`const ${local} = `, value, ";"], 0);
    return `${definition}\nexport { ${local} as ${memberName(name)} };`;
  }

  private value(node: SdkNode): Code {
    const own = this.ownValue(node);
    const membersOf = (prefix: string): Code =>
      object(
        [...node.children.values()].map((child) => [
          literalKey(child.name),
          `: ${prefix}`,
          this.value(child),
        ]),
      );
    if (own === undefined && this.isLazy) {
      const names = array([...node.children.keys()].map(stringLiteral));
      return call("sdk.lazyNamespace", names, skippedFunction(membersOf("() => ")));
    }
    const members = membersOf("");
    if (own === undefined) return members;
    return node.children.size > 0 ? call("ffi.withMembers", own, members) : own;
  }

  private ownValue(node: SdkNode): Code | undefined {
    if (node.class) return this.classNames.get(node.class);
    if (node.function) return this.function(node.function);
    if (node.enum) {
      const { enumerators } = node.enum;
      const entries = enumerators.map(({ name, value }) => `${literalKey(name)}: ${Number(value)}`);
      return ["ffi.enumeration(", object(entries), ")"];
    }
    if (node.executable) {
      const description = executableDescriptor(node.executable, this.context);
      return [`${this.library(node.executable.library)}.executable(() => (`, description, "))"];
    }
    return this.viewNames.get(node);
  }

  private function({ model, library }: NonNullable<SdkNode["function"]>): Code {
    const callee = `${this.library(library)}.${model.linkage}`;
    const descriptor = signatureDescriptor(model, this.context);
    const rest = options({ ...registration(model), alignment: model.alignment?.toString() });
    return rest.length === 0
      ? callWithThunk(callee, stringLiteral(model.name), descriptor)
      : call(callee, stringLiteral(model.name), ["() => ", descriptor], ...rest);
  }
}

/** How the runtime finds a function or a class in its library, and checks it. */
function registration({ checksum, registeredBy }: FunctionModel | ClassModel): Properties {
  return {
    checksum: checksum && stringLiteral(checksum),
    registeredBy: registeredBy && array(registeredBy.map(stringLiteral)),
  };
}

function typeAssertion({ name, children, enum: enumeration }: SdkNode): string {
  const type = isValueName(name) ? `typeof api.${name}` : `(typeof api)[${stringLiteral(name)}]`;
  // Comparing member by member is slow, and fails on names such as `constructor`.
  return `${children.size > 0 || enumeration ? " as object" : ""} as ${type}`;
}
