import type { ClassModel, FieldModel, MethodModel } from "../../model/model.js";
import { MemberNames, type MethodGroup, type Named } from "./members.js";
import type { Naming } from "./naming.js";
import { parametersOf, requiredCount } from "./parameters.js";
import type { SdkNode } from "./tree.js";

export interface ClassPlan {
  model: ClassModel;
  library: string;
  node: SdkNode;
  parent: ClassPlan | undefined;
  subclasses: ClassPlan[];
  fields: FieldPlan[];
  methods: MethodGroup[];
  statics: MethodGroup[];
  entries: Named[];
}

export interface FieldPlan extends Named {
  model: FieldModel;
}

export type PlacedClass = Pick<ClassPlan, "model" | "library" | "node">;

const TAKEN_ON_INSTANCES = ["constructor", "__proto__", "dispose", "sameAs", "typeKey"];
const TAKEN_ON_CLASSES = ["constructor", "__proto__", "prototype"];

/** Links the classes and names their members. In the result, parents come before their children. */
export function planClasses(
  placed: Map<string, PlacedClass>,
  naming: Naming,
): Map<string, ClassPlan> {
  const plans = new Map<string, ClassPlan>();
  const instanceNames = new Map<ClassPlan | undefined, MemberNames>();
  const visited = new Set<string>();

  const visit = (typeKey: string): ClassPlan | undefined => {
    const entry = placed.get(typeKey);
    if (!entry || visited.has(typeKey)) return plans.get(typeKey);
    visited.add(typeKey);
    const { model, node } = entry;
    const parent = visit(model.parent);
    const methods = model.methods.filter((method) => !method.static);
    const staticMethods = model.methods.filter((method) => method.static);
    const instance = new MemberNames(
      {
        typeKey,
        members: [...model.fields, ...methods],
        reserved: [...TAKEN_ON_INSTANCES, ...unfitOverrides(model, naming)],
        inherited: instanceNames.get(parent),
      },
      naming,
    );
    const reserved = [...TAKEN_ON_CLASSES, ...node.children.keys(), ...asyncName(node)];
    const statics = new MemberNames({ typeKey, members: staticMethods, reserved }, naming);
    const fields = new Map(model.fields.map((field) => [field.name, field]));
    const plan: ClassPlan = {
      ...entry,
      parent,
      subclasses: [],
      fields: [...fields.values()].map((field) => ({
        ...instance.claim("field", field),
        model: field,
      })),
      methods: instance.claimMethods(methods),
      statics: statics.claimMethods(staticMethods),
      entries: model.entries.map((name) =>
        statics.claim("entry", { name, location: model.location }, name),
      ),
    };
    parent?.subclasses.push(plan);
    node.class = plan;
    instanceNames.set(plan, instance);
    plans.set(typeKey, plan);
    return plan;
  };

  for (const typeKey of placed.keys()) visit(typeKey);
  return plans;
}

/** JavaScript calls these two without arguments, so only a method that allows that can be one. */
function unfitOverrides({ fields, methods }: ClassModel, naming: Naming): string[] {
  const fits = (method: MethodModel): boolean => {
    const { signature } = method;
    const isText = signature !== "packed" && signature.result.kind === "string";
    return (
      requiredCount(parametersOf(method)) === 0 && (isText || naming.member(method) === "toJSON")
    );
  };
  return ["toString", "toJSON"].filter((name) => {
    const own = methods.filter((method) => !method.static && naming.member(method) === name);
    const isField = fields.some((field) => naming.member(field) === name);
    return isField || (own.length > 0 && !own.some(fits));
  });
}

function asyncName(node: SdkNode): string[] {
  return node.function ? ["async"] : [];
}

/** Everything that follows a dot after the class itself, without what it inherits. */
export function staticNames({ node, statics, entries }: ClassPlan): string[] {
  const members = [...statics, ...entries].map(({ name }) => name);
  return [...members, ...node.children.keys(), ...asyncName(node)];
}

/** Nearest first. */
export function ancestorsOf({ parent }: ClassPlan): ClassPlan[] {
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

export function subclassesOf({ subclasses }: ClassPlan): ClassPlan[] {
  return subclasses.flatMap((subclass) => [subclass, ...subclassesOf(subclass)]);
}

/** The parameters of the constructor that TVM-FFI derives from the fields, in its order. */
export function constructorFields(plan: ClassPlan): Record<"positional" | "keyword", FieldPlan[]> {
  const lineage = [plan, ...ancestorsOf(plan)].reverse();
  const byName = new Map(lineage.flatMap(({ fields }) => fields.map((f) => [f.name, f] as const)));
  const taking = (init: FieldModel["init"], hasDefault: boolean): FieldPlan[] =>
    [...byName.values()].filter(
      ({ model }) => model.init === init && model.hasDefault === hasDefault,
    );
  return {
    positional: [...taking("positional", false), ...taking("positional", true)],
    keyword: [...taking("keyword", false), ...taking("keyword", true)],
  };
}
