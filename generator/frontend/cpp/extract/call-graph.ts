import { digest } from "../../../support/digest.js";
import type { Cursor, TranslationUnit, Type } from "../clang/index.js";
import { isBuilder, isRegisteringFunction } from "./forms/names.js";
import { CursorMap } from "./syntax/cursor-map.js";
import { unwrap } from "./syntax/expressions.js";
import { isForeign } from "./syntax/foreign-code.js";
import {
  isDeviceOnly,
  isFunction,
  isLibraryCode,
  isRecord,
  isVariableTemplateInstance,
  MAKERS,
} from "./syntax/kinds.js";
import { RecordView } from "./syntax/records.js";
import { textOf } from "./syntax/source-text.js";

/** What some code may lead to, through everything that it mentions. */
export interface Reach {
  /** Whether it may call one of TVM-FFI's registering functions. */
  registers: boolean;
  /** The `functionId` of each function that another file would have to define. */
  calls: string[];
  /** The functions, and the fields with initializers, that mention a registering function themselves. */
  sites: Cursor[];
  /** Instances of variable templates. Mentioning one makes it initialize at load. */
  variables: Cursor[];
}

interface Node {
  registers?: boolean;
  /** Of a function or a field: where its code is. */
  code?: Cursor;
  external?: string;
  variable?: Cursor;
  mentions?: Cursor[];
  /** `mentions`, resolved on first use. */
  next?: Node[];
  /** Of a template that is not instantiated: the names in its text. */
  words?: string[];
  /** The classes that it gives to such templates. */
  classes?: RecordView[];
}

interface UsableMember {
  member: Cursor;
  name?: string;
  node?: Node;
}

const REFERENCES = new Set(["CallExpr", "DeclRefExpr", "TypeRef", "TemplateRef"]);

/**
 * Which declarations of a unit mention which. It over-approximates what runs, and is far cheaper
 * than the walker, which then only has to enter the code that may register.
 */
export class CallGraph {
  /** The functions that were registered or exported, so that the SDK's user can call them. */
  readonly exposed: Cursor[] = [];
  readonly #nodes = new CursorMap<Node>();

  /** `code` is a function, a lambda or a variable. `call` is a call of that function. */
  reach(code: Cursor, call?: Cursor): Reach {
    const reached = new Set<Node>([{ classes: call && classesGivenBy(call) }, this.#node(code)]);
    const words = new Set<string>();
    const classes = new Set<RecordView>();
    for (let pending = [...reached]; pending.length > 0;) {
      for (const node of pending) {
        node.next ??= [...new Set((node.mentions ?? []).map((mention) => this.#node(mention)))];
        for (const next of node.next)
          if (!reached.has(next) && reached.add(next)) pending.push(next);
        node.words?.forEach((word) => words.add(word));
        node.classes?.forEach((record) => classes.add(record));
      }
      pending = [...classes]
        .flatMap(usableMembers)
        .filter(({ name }) => name === undefined || words.has(name))
        .map((usable) => (usable.node ??= this.#node(usable.member)))
        .filter((node) => !reached.has(node) && reached.add(node));
    }
    const nodes = [...reached];
    return {
      registers: nodes.some(({ registers }) => registers),
      calls: nodes.flatMap(({ external }) => external ?? []),
      sites: nodes.flatMap(({ code, next }) =>
        code && next?.some(({ registers }) => registers) ? code : [],
      ),
      variables: nodes.flatMap(({ variable }) => variable ?? []),
    };
  }

  #node(declaration: Cursor): Node {
    return this.#nodes.remember(declaration, {}, () => describe(declaration));
  }
}

const graphs = new WeakMap<TranslationUnit, CallGraph>();

export function callGraphOf(unit: TranslationUnit): CallGraph {
  const graph = graphs.get(unit) ?? new CallGraph();
  graphs.set(unit, graph);
  return graph;
}

/** Identifies a function across units. A large library's USRs would fill the cache. */
export function functionId(declaration: Cursor): string {
  const scope = declaration.hasExternalLinkage ? "" : declaration.unit.file;
  return digest(scope, declaration.usr).slice(0, 16);
}

function describe(declaration: Cursor): Node {
  if (declaration.kind === "LambdaExpr") return scan(declaration, true);
  if (isFunction(declaration)) return describeFunction(declaration);
  if (declaration.kind === "FieldDecl") return { ...scan(declaration, true), code: declaration };
  if (declaration.kind === "VarDecl") {
    const matters = declaration.hasGlobalStorage && !isLibraryCode(declaration);
    return matters ? scan(declaration.definition ?? declaration, true) : {};
  }
  if (isVariableTemplateInstance(declaration)) {
    const { initializer } = declaration;
    return { ...(initializer && scan(initializer, false)), variable: declaration };
  }
  // A builder's type shows a registration where its call did not compile or is not resolved yet.
  return { registers: isBuilder(declaration) || isBuilder(declaration.type.bare.declaration) };
}

function describeFunction(callee: Cursor): Node {
  if (isRegisteringFunction(callee)) return { registers: true };
  if (isLibraryCode(callee)) {
    if (!callee.template) return {};
    const name = callee.qualifiedName;
    if (MAKERS.has(name)) return { classes: classArguments(callee).slice(0, 1) };
    const constructsInPlace = callee.kind === "CXXConstructor" || name.includes("emplace");
    return constructsInPlace && name.startsWith("std::") ? { classes: classArguments(callee) } : {};
  }
  const record =
    callee.kind === "CXXConstructor" && callee.parent && RecordView.ofDeclaration(callee.parent);
  const implied = record ? impliedByConstructing(record) : [];
  const { definition } = callee;
  const pattern = definition?.body ? undefined : callee.templateDefinition;
  const code = definition?.body ? definition : pattern;
  if (!code) {
    const isElsewhere = callee.hasExternalLinkage && !isForeign(callee);
    return { external: isElsewhere ? functionId(callee) : undefined, mentions: implied };
  }
  if (isDeviceOnly(code)) return {};
  const isTemplate = pattern !== undefined || code.kind === "FunctionTemplate";
  const { registers, mentions = [], classes = [] } = scan(code, isTemplate);
  return {
    code,
    registers,
    mentions: [...mentions, ...implied],
    words: isTemplate ? (textOf(code).match(/\w+/g) ?? []) : [],
    classes: isTemplate ? [...classes, ...classArguments(callee)] : classes,
  };
}

function scan(code: Cursor, mayBeTemplate: boolean): Node {
  const mentions: Cursor[] = [];
  const classes: RecordView[] = [];
  const [seen, closures] = [new CursorMap<true>(), new CursorMap<true>()];
  let registers = false;
  for (const node of [code, ...code.descendants()]) {
    if (node.kind === "LambdaExpr") {
      const closure = node.type.declaration;
      if (closure) closures.set(closure, true);
    } else if (REFERENCES.has(node.kind)) {
      const target = node.referenced;
      if (target && target.kind !== "ParmDecl" && !seen.get(target)) {
        seen.set(target, true);
        mentions.push(target);
      }
      if (node.kind === "CallExpr" && target?.kind === "CXXMethod")
        classes.push(...classesGivenBy(node));
    } else if (node.kind === "OverloadedDeclRef") mentions.push(...node.overloads);
    else if (mayBeTemplate && node.kind === "UnexposedExpr") registers ||= callsEachOfAPack(node);
  }
  // Dispatch macros nest thousands of lambdas, all read by now. Only a site needs a node of its own.
  if (registers || mentions.some(isRegisteringFunction)) return { registers, mentions, classes };
  const isRead = ({ kind, template, parent }: Cursor): boolean =>
    kind === "CXXMethod" && !template && parent !== undefined && closures.get(parent) === true;
  return { mentions: mentions.filter((each) => !isRead(each)), classes };
}

/** `(T::Register(), ...)`. libclang does not list a pack, so only an instance shows what it does. */
function callsEachOfAPack(fold: Cursor): boolean {
  if (fold.type.kind !== "Dependent" || !/,\s*\.\.\.|\.\.\.\s*,/.test(textOf(fold))) return false;
  return fold.children.map(unwrap).some(isCallIntoTemplateArgument);
}

/** The project's classes among the template arguments of a function and of its class. */
function classArguments(instance: Cursor): RecordView[] {
  const types = [...instance.templateArguments, ...(instance.parent?.type.templateArguments ?? [])];
  return projectClasses(types.filter((type) => typeof type === "object"));
}

/** libclang gives no template arguments of a method, so the call has to show them. */
function classesGivenBy(call: Cursor): RecordView[] {
  const method = call.referenced;
  const isPending = method?.template?.kind === "FunctionTemplate" && !method.definition;
  if (!isPending || isLibraryCode(method)) return [];
  const written = call.children[0]?.children.filter(({ kind }) => kind === "TypeRef") ?? [];
  return projectClasses([...written, ...call.arguments].map(({ type }) => type));
}

function projectClasses(types: Type[]): RecordView[] {
  return types.flatMap((type) => RecordView.of(type) ?? []).filter(isProjectClass);
}

/** What a template may call of a class that it is given: those with a name, if it has that word. */
const usableMembers: (record: RecordView) => UsableMember[] = oncePerClass((record) => [
  ...record.members.filter(isFunction).map((member) => {
    const needsName = member.kind !== "CXXConstructor" && member.spelling !== "operator()";
    return { member, name: needsName ? member.spelling : undefined };
  }),
  ...impliedByConstructing(record).map((member) => ({ member })),
  ...record.bases.filter(isProjectClass).flatMap(usableMembers),
]);

/** What may run once a class is constructed, though no call in the syntax tree names it. */
const impliedByConstructing: (record: RecordView) => Cursor[] = oncePerClass((record) => {
  const own = record.members.filter(
    (member) =>
      member.kind === "CXXDestructor" ||
      (member.kind === "FieldDecl" && member.children.at(-1)?.isExpression) ||
      (member.kind === "CXXConstructor" && member.isDefaultConstructor) ||
      (member.kind === "CXXMethod" && (member.isVirtualMethod || member.spelling === "operator()")),
  );
  const inherits = record.members.some(
    ({ kind, spelling }) => kind === "UsingDeclaration" && spelling === record.declaration.spelling,
  );
  const inherited = (inherits ? record.bases.filter(isProjectClass) : [])
    .flatMap(({ members }) => members)
    .filter(({ kind }) => kind === "CXXConstructor");
  const fields = record.members.flatMap(({ kind, type }) =>
    kind === "FieldDecl" ? (classHeldBy(type) ?? []) : [],
  );
  const parts = [...record.bases, ...fields].filter(isProjectClass);
  return [...own, ...inherited, ...parts.flatMap(impliedByConstructing)];
});

function classHeldBy({ canonical }: Type): RecordView | undefined {
  if (canonical.kind === "ConstantArray") return classHeldBy(canonical.element);
  return canonical.kind === "Record" ? RecordView.of(canonical) : undefined;
}

function isProjectClass({ declaration }: RecordView): boolean {
  return !isLibraryCode(declaration);
}

function oncePerClass<T>(compute: (record: RecordView) => T): (record: RecordView) => T {
  const known = new WeakMap<RecordView, T>();
  return (record) => {
    const value = known.get(record) ?? compute(record);
    known.set(record, value);
    return value;
  };
}

/** A call in a template, such as `T::Setup()`, for which not even the candidates are known. */
export function isCallIntoTemplateArgument(call: Cursor): boolean {
  const [callee] = call.kind === "CallExpr" && !call.referenced ? call.children : [];
  if (!callee) return false;
  if (callee.kind === "LambdaExpr") return callee.descendants().some(isCallIntoTemplateArgument);
  const parts = (callee.kind === "DeclRefExpr" ? callee : call).children;
  const owner = parts.find(({ kind }) => kind !== "NamespaceRef");
  if (owner && runsNoProjectCode(owner)) return false;
  return callee.children.every(({ kind }) => kind !== "OverloadedDeclRef");
}

/** Of the type in `Aggregate{&F<T>}`, `std::vector<T>()` or `std::numeric_limits<T>::max()`. */
function runsNoProjectCode({ kind, referenced }: Cursor): boolean {
  if (!referenced || (kind !== "TypeRef" && kind !== "TemplateRef")) return false;
  if (isLibraryCode(referenced)) return true;
  const members = isRecord(referenced) ? referenced.definition?.children : undefined;
  return members?.every((member) => !isFunction(member)) ?? false;
}
