import type { Cursor } from "../clang/index.js";
import { distinct } from "../../../model/collections.js";
import { usesThroughCall, type StreamUse } from "./body-facts.js";
import { definitionOf, isKernel, isLibraryName, objectOf, parametersOf } from "./calls.js";
import { resolveCall, unwrap, type Call } from "./calls.js";
import { CursorMap } from "../extract/syntax/cursor-map.js";
import { DEVICE_TYPES } from "@ffi-gen/runtime/internal";
import { Expressions } from "./expressions.js";
import type { Functions } from "./functions.js";
import { pathsBelow, type Path } from "../extract/syntax/paths.js";
import { parameter, type Term } from "./terms.js";

/** The compiler turns `<<<grid, block, shared, stream>>>` into a call of one of these. */
const LAUNCH_SYNTAX = /^(__cudaPushCallConfiguration|cudaConfigureCall)$/;
const LAUNCH_FUNCTION = /^(cuda|cu)(Launch(Cooperative)?Kernel|GraphLaunch)(Ex|ExC)?(_ptsz)?$/;

/** Finds the launches, and the requests for a device's stream, that a function may reach. */
export class StreamUses {
  readonly #known = new CursorMap<StreamUse[]>();

  constructor(private readonly functions: Functions) {}

  of(definition: Cursor): StreamUse[] {
    return this.functions.follow(this.#known, definition, [], () => {
      const values = new SteadyValues(definition, this.functions);
      const calls = [...pathsBelow(definition)].filter(({ node }) => node.kind === "CallExpr");
      return distinct(calls.flatMap((path) => this.#usesAt(path, values)));
    });
  }

  #usesAt(path: Path, values: SteadyValues): StreamUse[] {
    const call = resolveCall(path.node);
    if (!call || isLibraryName(call.name)) return [];
    const location = path.node.location;
    if (!location) return [];
    const read = (argument: Cursor | undefined): Term => values.expressions.read(argument);
    const use = (kind: StreamUse["kind"], operand: Term): StreamUse[] =>
      operand === null || followsAStreamTest(path) ? [] : [{ kind, operands: [operand], location }];

    if (LAUNCH_SYNTAX.test(call.name)) return use("launch", read(call.arguments[3]));
    if (LAUNCH_FUNCTION.test(call.name)) return use("launch", streamOfLaunch(call, values));
    if (call.name === "TVMFFIEnvGetStream") {
      const [type, id] = call.arguments;
      return read(type) === DEVICE_TYPES.get("cpu") ? [] : use("lookup", read(id));
    }
    // A lambda that is called in place has been read as part of this function.
    const isInPlace = call.object && unwrap(call.object).kind === "LambdaExpr";
    if (isKernel(call.callee) || (isInPlace && call.arguments.length === 0)) return [];
    const definition = definitionOf(call.callee);
    if (!definition && (call.callee.isInSystemHeader || !call.callee.hasExternalLinkage)) return [];
    const inner = definition && this.of(definition);
    if (inner?.length === 0 || followsAStreamTest(path)) return [];
    const operands = call.arguments.map(read);
    if (inner) return usesThroughCall(inner, operands, location);
    return [{ kind: "call", operands, usr: call.callee.usr, location }];
  }
}

/** The variables of a function that hold one value wherever they are read. */
class SteadyValues {
  readonly expressions: Expressions;
  readonly #known = new CursorMap<Term>();
  /** Not among them is what a lambda captures: the code around the lambda may write to that. */
  readonly #locals = new CursorMap<true>();
  #writes: { variable: Cursor; use: Path }[] | undefined;

  constructor(
    private readonly definition: Cursor,
    private readonly functions: Functions,
  ) {
    for (const { node } of pathsBelow(definition)) {
      if (/^(Var|Parm)Decl$/.test(node.kind) && !node.hasGlobalStorage)
        this.#locals.set(node, true);
    }
    this.expressions = new Expressions({
      valueOf: (variable) =>
        this.#locals.get(variable)
          ? this.#known.remember(variable, null, () => this.#valueOf(variable))
          : undefined,
      resultOf: functions.resultOf,
    });
  }

  writesTo(variable: Cursor): Path[] {
    this.#writes ??= this.functions.writes.find(this.definition, ({ kind }) =>
      /^(Var|Parm)Decl$/.test(kind),
    );
    return this.#writes.filter((write) => write.variable.equals(variable)).map(({ use }) => use);
  }

  /** The one value that the assignments at `targets`, and the initial value if any, all give. */
  agreed(targets: (Path | undefined)[], initial: Term[]): Term {
    const assigned = targets.map((target) => {
      const assignment = target?.up?.node;
      const isAssigned = assignment?.operator === "=" && assignment.children[0] === target?.node;
      return isAssigned ? this.expressions.read(assignment.children[1]) : null;
    });
    const [only = null, another] = distinct([...initial, ...assigned]);
    return another === undefined ? only : null;
  }

  #valueOf(variable: Cursor): Term {
    if (variable.kind === "ParmDecl") {
      const index = parametersOf(this.definition).findIndex((other) => other.equals(variable));
      return index < 0 ? null : this.agreed(this.writesTo(variable), [parameter(index)]);
    }
    // A reference changes with what it refers to.
    if (variable.type.canonical.kind.endsWith("Reference")) return null;
    const initial = variable.initializer ? [this.expressions.read(variable.initializer)] : [];
    return initial[0] === null ? null : this.agreed(this.writesTo(variable), initial);
  }
}

function streamOfLaunch(call: Call, values: SteadyValues): Term {
  const index = parametersOf(call.callee).findIndex(isStream);
  if (index >= 0) return values.expressions.read(call.arguments[index]);
  // The `Ex` forms take `&config`, whose stream is the default one until it is set.
  const address = call.arguments[0] && unwrap(call.arguments[0]);
  const config = address?.operator === "&" ? address.children[0]?.referenced : undefined;
  if (config?.kind !== "VarDecl" || config.hasGlobalStorage) return null;
  if (config.type.canonical.kind !== "Record") return null;
  const writes = values.writesTo(config).map(({ up }) => up);
  const setters = writes.filter((up) => up?.node.kind !== "MemberRefExpr" || isStream(up.node));
  if (setters.length > 0) {
    return setters.every((up) => up && objectOf(up.node) && isStream(up.node))
      ? values.agreed(setters, [])
      : null;
  }
  const list = config.initializer && unwrap(config.initializer);
  const isZeroed =
    list?.kind === "InitListExpr" && list.children.every((item) => item.kind === "IntegerLiteral");
  return isZeroed ? 0 : null;
}

function isStream(node: Cursor): boolean {
  return node.type.bare.pointee.declaration?.spelling === "CUstream_st";
}

/** Code such as `if (stream) ... else kernel<<<grid, block>>>()` hard-codes nothing. */
function followsAStreamTest({ node, up }: Path): boolean {
  if (!up) return false;
  const condition =
    up.node.kind === "IfStmt" && up.node.children.find((child) => child.isExpression);
  const isTest = (part: Cursor): boolean => isStream(part) || part.spelling === "device_id";
  return (
    (!!condition && condition !== node && condition.descendants().some(isTest)) ||
    followsAStreamTest(up)
  );
}
