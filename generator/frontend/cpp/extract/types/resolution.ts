import type { Type } from "../../clang/index.js";
import type { TypeResolution } from "../../../../model/model.js";
import { RecordView } from "../syntax/records.js";
import { STREAM_ALIASES } from "./table.js";

const TENSOR_NAMES = new Set(["Tensor", "TensorView", "DLTensor"]);
const FFI_TENSOR = "tvm::ffi::Tensor";

type Step = TypeResolution["path"][number];

/** How the first thing in a type that is a tensor, or is called one, was found. */
export function explainTensor(written: Type): TypeResolution | undefined {
  const type = written.nonReference.unqualified;
  const { path, end } = followAliases(type);
  const record = end.kind === "Pointer" ? undefined : RecordView.of(end);
  const bases = record?.pathTo(FFI_TENSOR);
  const named = (name = ""): boolean => TENSOR_NAMES.has(name.split("::").at(-1) ?? "");
  if (!record || !(bases || named(record.name) || named(type.spelling))) {
    const parts = end.kind === "Pointer" ? [end.pointee] : end.templateArguments;
    for (const part of parts) {
      const inner = part.kind === "Invalid" ? undefined : explainTensor(part);
      if (inner) return { ...inner, path: [...path, ...inner.path] };
    }
    return undefined;
  }
  const scope = record.declaration.parent;
  if (path.length === 0 && scope?.kind === "Namespace") {
    path.push({ via: "namespace", name: scope.qualifiedName });
  }
  path.push(...(bases ?? []).map(({ name }): Step => ({ via: "base class", name })));
  return { spelled: type.spelling, resolved: record.name, path };
}

/** Whether a `void*` is written with a name that says it is a stream. */
export function isStreamAlias(written: Type): boolean {
  return followAliases(written.nonReference).path.some(({ name }) =>
    STREAM_ALIASES.has(name.split("::").at(-1) ?? ""),
  );
}

function followAliases(written: Type): { path: Step[]; end: Type } {
  const end = written.named;
  const declaration = end.declaration;
  const name = declaration?.qualifiedName ?? "";
  if (end.kind === "Typedef" && declaration) {
    const rest = followAliases(declaration.aliasedType.nonReference);
    // In `typedef struct { ... } Name` the alias is the class's only name.
    if (name !== end.bare.declaration?.qualifiedName) rest.path.unshift({ via: "alias", name });
    return rest;
  }
  if (end.templateArguments.length > 0 && end.bare.templateArguments.length === 0) {
    return { path: [{ via: "alias", name: end.spelling }], end: end.bare };
  }
  const used = isUsed(written) ? RecordView.of(end) : undefined;
  return { path: used ? [{ via: "using-declaration", name: used.name }] : [], end };
}

/** libclang has no kind for a type that a using-declaration brought in, so we rule out the rest. */
function isUsed(written: Type): boolean {
  const { named, unqualified, bare } = written;
  if (named.kind !== "Unexposed" || named.templateArguments.length > 0) return false;
  return unqualified.spelling !== bare.spelling && !unqualified.spelling.endsWith(")");
}
