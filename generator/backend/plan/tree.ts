import { compareText } from "../../model/collections.js";
import type { EnumModel, ExecutableModel, FunctionModel, ModuleModel } from "../../model/model.js";
import { accessPath, freeName } from "../text/identifiers.js";
import type { ClassPlan } from "./classes.js";
import type { MethodGroup } from "./members.js";
import type { Owner, Naming } from "./naming.js";

/** One name in the SDK. A function, a class and a namespace may share it. */
export interface SdkNode {
  name: string;
  parent: SdkNode | undefined;
  children: Map<string, SdkNode>;
  function?: { model: FunctionModel; library: string };
  /** Set while names are being placed; `class` follows once they are final. */
  isClass?: true;
  class?: ClassPlan;
  enum?: EnumModel;
  module?: { model: ModuleModel; methods: MethodGroup[] };
  /** Makes this node `createModel`. */
  executable?: { model: ExecutableModel; library: string; methods: MethodGroup[] };
  /** The first registration that led here, for messages. */
  owner: Owner;
}

/**
 * `load` is ours. A module that exports `then` cannot be imported dynamically, and the other three
 * mean different things in ES modules and in CommonJS.
 */
const TAKEN_AT_TOP = ["load", "then", "default", "__proto__", "__esModule"];

export function createRoot(): SdkNode {
  const owner = { label: "the SDK", location: undefined };
  return { name: "", parent: undefined, children: new Map(), owner };
}

/** The node at `path`, made if need be. */
export function nodeAt(root: SdkNode, path: string[], owner: Owner): SdkNode {
  return path.reduce((parent, name) => {
    const node = parent.children.get(name) ?? { name, parent, children: new Map(), owner };
    parent.children.set(name, node);
    return node;
  }, root);
}

/** A node for an enum, a module view or `createModel`. A registered name takes precedence. */
export function unusedNodeAt(root: SdkNode, path: string[], owner: Owner, naming: Naming): SdkNode {
  const parent = nodeAt(root, path.slice(0, -1), owner);
  const wanted = path.at(-1) ?? "";
  const name = freeName(wanted, (candidate) => {
    const node = parent.children.get(candidate);
    return Boolean(
      node && (node.function || node.isClass || node.enum || node.module || node.executable),
    );
  });
  const node = nodeAt(parent, [name], owner);
  if (name !== wanted) naming.suffixed(owner, displayName(node), accessPath(path));
  return node;
}

/** Adds a suffix to the names that JavaScript or the SDK itself needs, and sorts every level. */
export function avoidReservedNames(node: SdkNode, naming: Naming): void {
  const taken = [
    ...(node.parent ? [] : TAKEN_AT_TOP),
    ...(node.isClass ? ["prototype"] : []),
    ...(node.enum?.enumerators.map(({ name }) => name) ?? []),
  ];
  const children = [...node.children.values()];
  for (const child of children.filter(({ name }) => taken.includes(name))) {
    const wanted = displayName(child);
    child.name = freeName(child.name, (name) => taken.includes(name) || node.children.has(name));
    node.children.set(child.name, child);
    naming.suffixed(child.owner, displayName(child), wanted);
  }
  children.sort((a, b) => compareText(a.name, b.name));
  node.children = new Map(children.map((child) => [child.name, child]));
  for (const child of children) avoidReservedNames(child, naming);
}

export function pathOf(node: SdkNode): string[] {
  return node.parent ? [...pathOf(node.parent), node.name] : [];
}

export function displayName(node: SdkNode): string {
  return accessPath(pathOf(node));
}

/** Every node below `node`, parents first. */
export function descendants(node: SdkNode): SdkNode[] {
  return [...node.children.values()].flatMap((child) => [child, ...descendants(child)]);
}
