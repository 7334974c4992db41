import type { Cursor, TranslationUnit, Type } from "../../clang/index.js";
import type { FfiType } from "../../../../model/types.js";
import { isLibraryCode, isRecord } from "../syntax/kinds.js";
import { RecordView } from "../syntax/records.js";
import { TYPE_INDEX_RULES } from "./table.js";

const TYPE_TRAITS = "tvm::ffi::TypeTraits";
const TRAITS_SCOPES = new Set(["tvm", "ffi"]);
/** The key of a specialization that picks its types by a condition, such as `enable_if`. */
const CONDITIONAL = "";

/** Finds the `TypeTraits` specializations, which no expression of a quick parse refers to. */
export class TraitsIndex {
  #specializations: Map<string, Cursor> | undefined;

  constructor(private readonly unit: TranslationUnit) {}

  find(type: Type): RecordView | undefined {
    const found = this.#get(type.spelling) ?? this.#get(templateKey(type));
    return found && RecordView.ofDeclaration(found);
  }

  get conditional(): Cursor | undefined {
    return this.#get(CONDITIONAL);
  }

  #get(key: string): Cursor | undefined {
    this.#specializations ??= new Map(specializations(this.unit.cursor));
    return this.#specializations.get(key);
  }
}

/** What the traits convert from when a value is not of the type itself. */
export function fallbacksOf(traits: RecordView): Type[] {
  const overloads = traits.lookup("ConvertFallbackValue")?.found ?? [];
  return overloads.flatMap((overload) => overload.arguments[0]?.type ?? []);
}

/** The FFI type of a non-object type, as far as its traits show it. */
export function storedType(
  traits: RecordView,
  type: Type,
  resolve: (type: Type) => FfiType,
): FfiType | undefined {
  const otherTraits = (candidate: Type | undefined): Type[] => {
    const named = candidate?.bare;
    const other = named?.declaration?.qualifiedName === TYPE_TRAITS && named.templateArguments[0];
    return other && !other.equals(type) ? [other] : [];
  };
  const delegatesOf = (method: string): Type[] =>
    (traits.members.find(({ spelling }) => spelling === method)?.descendants() ?? [])
      .filter(({ kind }) => kind === "CallExpr")
      .flatMap((call) => otherTraits(call.referenced?.parent?.type));

  const [delegate] = [
    ...traits.baseTypes.flatMap(otherTraits),
    ...["TypeSchema", "MoveToAny", "CopyToAnyView"].map(delegatesOf).flatMap(ifAllAlike),
  ];
  if (delegate) return resolve(delegate);
  const index = traits.lookup("field_static_type_index")?.found[0].descendants();
  const indexed = TYPE_INDEX_RULES.get(index?.findLast(isName)?.spelling ?? "");
  if (indexed) return indexed;
  const options = fallbacksOf(traits).map(resolve);
  return options.length > 1 ? { kind: "variant", options } : options[0];
}

function ifAllAlike(types: Type[]): Type[] {
  return types.every((type) => types[0]?.equals(type)) ? types : [];
}

function isName({ kind }: Cursor): boolean {
  return kind === "DeclRefExpr";
}

function templateKey(type: Type): string {
  return `${type.declaration?.qualifiedName}<>`;
}

function* specializations(scope: Cursor): Generator<[string, Cursor]> {
  for (const child of scope.children) {
    if (child.kind === "Namespace" && TRAITS_SCOPES.has(child.spelling)) {
      yield* specializations(child);
    } else if (isRecord(child) && child.spelling === "TypeTraits" && child.isDefinition) {
      const [type] = child.qualifiedName === TYPE_TRAITS ? child.type.templateArguments : [];
      if (!type) continue;
      if (child.kind !== "ClassTemplatePartialSpecialization") yield [type.bare.spelling, child];
      else if (type.bare.declaration) yield [templateKey(type.bare), child];
      else if (!isLibraryCode(child)) yield [CONDITIONAL, child];
    }
  }
}
