import type { Cursor } from "../../clang/index.js";
import { callableOf, readCallable } from "../callable.js";
import { tidyDocString } from "../doc-comment.js";
import { Unbindable } from "../unbindable.js";
import { variableText } from "../syntax/constants.js";
import { NO_SCOPE } from "../syntax/expressions.js";
import type { TypeResolver } from "../types/resolver.js";
import type { CallableFacts, Registration } from "../unit-facts.js";

const PREFIX = "__tvm_ffi_";
const DOC_PREFIX = `${PREFIX}_doc_`;
const METADATA_PREFIX = `${PREFIX}_metadata_`;
const UNPACK_CALL = new Set(["tvm::ffi::details::unpack_call", "tvm::ffi::detail::unpack_call"]);

export function isExport({ kind, spelling }: Cursor): boolean {
  return kind === "FunctionDecl" && spelling.startsWith(PREFIX);
}

/** Whether one macro wrote the whole function, as `TVM_FFI_DLL_EXPORT_TYPED_FUNC` does. */
export function isWrittenByMacro(definition: Cursor): boolean {
  return definition.expansionPosition?.offset === definition.body?.expansionPosition?.offset;
}

/** Reads the definition of a `__tvm_ffi_` symbol. `broken` says that it holds a compiler error. */
export function readExport(types: TypeResolver, symbol: Cursor, broken: boolean): Registration[] {
  const { spelling, location } = symbol;
  if (spelling.startsWith(METADATA_PREFIX)) return [];
  if (spelling.startsWith(DOC_PREFIX)) {
    const variable = symbol.descendants().find(({ kind }) => kind === "VarDecl");
    const text = variable && variableText(variable);
    const name = spelling.slice(DOC_PREFIX.length);
    return text ? [{ kind: "symbol-doc", name, doc: tidyDocString(text), location }] : [];
  }
  const name = spelling.slice(PREFIX.length);
  try {
    if (broken) throw new Unbindable("broken-registration", "its export did not compile");
    // The USR of a function with C linkage lists no parameter types.
    if (!symbol.hasExternalLinkage || !symbol.usr.endsWith(`@F@${spelling}`)) {
      throw new Unbindable("mangled-symbol", "the library will not export it under this name");
    }
    if (symbol.isHidden) throw new Unbindable("hidden-symbol", "its visibility is hidden");
    return [
      { kind: "function", linkage: "symbol", name, callable: readSymbol(types, symbol), location },
    ];
  } catch (error) {
    if (error instanceof Unbindable) return [error.toRegistration(name, location)];
    throw error;
  }
}

function readSymbol(types: TypeResolver, symbol: Cursor): CallableFacts {
  const unpack = symbol
    .descendants()
    .find(
      (call) =>
        call.kind === "CallExpr" &&
        call.spelling === "unpack_call" &&
        UNPACK_CALL.has(call.referenced?.qualifiedName ?? ""),
    );
  const cursor = unpack?.arguments[2];
  if (!cursor) return callableOf("packed", symbol);
  return readCallable(types, { cursor, scope: NO_SCOPE }, { user: symbol });
}
