import type { Cursor, Type } from "../clang/index.js";
import type { Parameter, Signature } from "../../../model/model.js";
import type { FfiType } from "../../../model/types.js";
import { callGraphOf, functionId } from "./call-graph.js";
import { NeedsInstances, Unbindable } from "./unbindable.js";
import { describeFunction } from "./function-facts.js";
import { functionBehind, SIGNATURE_HOLDERS } from "./syntax/callees.js";
import { subexpressions, trace, type Operand } from "./syntax/expressions.js";
import { isLibraryCode } from "./syntax/kinds.js";
import { RecordView } from "./syntax/records.js";
import { explainTensor, isStreamAlias } from "./types/resolution.js";
import type { TypeResolver } from "./types/resolver.js";
import type { CallableFacts } from "./unit-facts.js";

const STREAM: FfiType = { kind: "stream", carrier: "pointer" };

interface Use {
  /** Leaves out the object that a method is called on. */
  hidesSelf?: boolean;
  /** What hands the callable to `FunctionInfo`, where a functor template's signature is found. */
  user?: Cursor;
  /** The comment at the registration. */
  comment?: string;
}

/** Reads whatever TVM-FFI takes as a typed callable. */
export function readCallable(
  types: TypeResolver,
  operand: Operand,
  { hidesSelf = false, user, comment }: Use = {},
): CallableFacts {
  let type = operand.cursor.type.bare;
  const owner = type.kind === "MemberPointer" ? type.memberOf : undefined;
  if (owner || type.kind === "Pointer") type = type.pointee;
  const declaration = functionBehind(operand);
  if (declaration?.isInvalid) {
    throw new Unbindable("broken-registration", "its declaration did not compile");
  }

  const [result, ...parameters] =
    type.kind === "FunctionProto" ? [type.result, ...type.parameters] : functorTypes(type, user);
  const written = declaration?.arguments.map((parameter) => parameter.type) ?? [];
  // What the declaration wrote keeps the aliases that the canonical type has lost.
  const sugared = parameters.map((parameter, index) => {
    const candidate = written[index];
    return candidate?.bare.equals(parameter.bare) ? candidate : parameter;
  });
  const hidesFirst = !owner && hidesSelf;
  if (hidesFirst && parameters.length === 0) {
    throw new Unbindable("unsupported-callable", "a method must take its object first");
  }
  const resultType = naming("the result", () => types.resolve(result));
  const signature = readSignature(types, sugared.slice(hidesFirst ? 1 : 0), resultType);
  const facts = callableOf(signature, declaration, comment);
  if (hidesFirst) facts.shift = 1;
  if (owner && !hidesSelf) {
    const isReference = RecordView.of(owner)?.pathTo("tvm::ffi::ObjectRef");
    const object = isReference ? types.resolve(owner) : types.resolveObject(owner, false);
    // Calling a method on a null reference would crash.
    const selfType = object.kind === "object" ? { ...object, nullable: false } : object;
    facts.signature.parameters.unshift({ name: "self", type: selfType });
    facts.shift = -1;
  }
  return facts;
}

export function readPackedCallable(operand: Operand, comment?: string): CallableFacts {
  return callableOf("packed", functionBehind(operand), comment);
}

/** An `ffi::Function` value: typed when it is plainly made from a typed callable. */
export function readFunctionValue(types: TypeResolver, operand: Operand): CallableFacts {
  const { cursor, scope } = trace(operand);
  const callee = cursor.kind === "CallExpr" ? cursor.referenced : undefined;
  const [first] = callee ? cursor.arguments : [];
  if (first && callee?.qualifiedName === "tvm::ffi::Function::FromTyped") {
    return readCallable(types, { cursor: first, scope }, { user: callee });
  }
  if (cursor.type.bare.declaration?.qualifiedName === "tvm::ffi::TypedFunction") {
    return readCallable(types, { cursor, scope });
  }
  // A project's own class may do anything with a function that it is given.
  if (!callee || !isLibraryCode(callee)) return callableOf("packed", undefined);
  // A conversion, from TypedFunction to Function or from Function to an optional one.
  const [access] = callee.kind === "CXXConversion" ? cursor.children : [];
  const inner = access ? subexpressions(access)[0] : callee.kind === "CXXConstructor" && first;
  return inner
    ? readFunctionValue(types, { cursor: inner, scope })
    : callableOf("packed", undefined);
}

export function callableOf<S extends CallableFacts["signature"]>(
  signature: S,
  declaration: Cursor | undefined,
  comment?: string,
): CallableFacts & { signature: S } {
  const usr = declaration && !declaration.definition ? declaration.usr : undefined;
  if (declaration) callGraphOf(declaration.unit).exposed.push(declaration);
  return {
    signature,
    id: declaration && functionId(declaration),
    function: declaration && describeFunction(declaration, comment),
    usr,
    shift: 0,
  };
}

export function readSignature(types: TypeResolver, parameters: Type[], result: FfiType): Signature {
  return {
    parameters: parameters.map((type, index) =>
      naming(`parameter ${index + 1}`, () => readParameter(types, type)),
    ),
    result,
  };
}

function readParameter(types: TypeResolver, written: Type): Parameter {
  const type = types.resolve(written);
  if (type.kind === "pointer" && isStreamAlias(written)) return { type: STREAM };
  if (type.kind === "optional" && type.value.kind === "pointer") {
    const [value] = written.nonReference.templateArguments;
    if (value && isStreamAlias(value)) return { type: { kind: "optional", value: STREAM } };
  }
  return { type, resolution: explainTensor(written) };
}

function naming<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof Unbindable
      ? new Unbindable(error.code, `in ${place}, ${error.message}`)
      : error;
  }
}

/** The result and then the parameters. */
function functorTypes(type: Type, user: Cursor | undefined): [Type, ...Type[]] {
  const record = RecordView.of(type);
  const held = record && SIGNATURE_HOLDERS.has(record.name) ? type.templateArguments[0] : undefined;
  if (held) return [held.result, ...held.parameters];
  const { owner, found } = record?.lookup("operator()") ?? {};
  if (!owner || found?.length !== 1 || found[0].kind !== "CXXMethod") {
    throw new Unbindable("unsupported-callable", "the callable has no single signature");
  }
  if (found[0].parent?.equals(owner.declaration)) {
    return [found[0].resultType, ...found[0].type.parameters];
  }
  const [result, ...parameters] =
    user?.definition
      ?.descendants()
      .map((cursor) => (cursor.kind === "DeclRefExpr" ? cursor.referenced?.parent : undefined))
      .find((info) => info?.spelling === "FuncFunctorImpl")?.type.templateArguments ?? [];
  if (result) return [result, ...parameters];
  if (type.unit.options.incomplete) throw new NeedsInstances();
  throw new Unbindable("unsupported-callable", "the functor's signature depends on its template");
}
