import type { Type } from "../../clang/index.js";
import type { TypeResolution } from "../../model/model.js";
import { isAlias } from "../syntax/kinds.js";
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
  const path: Step[] = [];
  let type = written.named;
  for (;;) {
    const declaration = type.declaration;
    if (type.kind === "Typedef" && declaration && isAlias(declaration)) {
      const name = declaration.qualifiedName;
      // In `typedef struct { ... } Name` the alias is the class's only name.
      if (name !== type.bare.declaration?.qualifiedName) path.push({ via: "alias", name });
      type = declaration.aliasedType.nonReference.named;
    } else {
      if (isUsed(type)) {
        path.push({ via: "using-declaration", name: RecordView.of(type)?.name ?? type.spelling });
      }
      return { path, end: type };
    }
  }
}

/** libclang has no kind for a type that a using-declaration brought in. */
function isUsed(type: Type): boolean {
  return type.kind === "Unexposed" && type.templateArguments.length === 0;
}
