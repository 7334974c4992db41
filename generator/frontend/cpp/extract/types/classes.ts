import type { Cursor } from "../../clang/index.js";
import type { FfiType } from "../../../../model/types.js";
import { NeedsInstances, Unbindable } from "../unbindable.js";
import { documentationOf } from "../function-facts.js";
import { variableText } from "../syntax/constants.js";
import { isRecord } from "../syntax/kinds.js";
import { RecordView } from "../syntax/records.js";
import type { ClassFacts } from "../unit-facts.js";
import { OBJECT_RULES } from "./table.js";

const ROOT_KEY = "ffi.Object";

/** Reads `Object` subclasses and their references, and keeps each class with its ancestors. */
export class ClassTable {
  readonly found = new Map<string, ClassFacts>();
  /** By `RecordView.identity`. */
  readonly #instanceKeys = new Map<string, string>();

  /** For a subclass of `ObjectRef`. */
  referenceType(reference: RecordView): FfiType | undefined {
    if (!reference.pathTo("tvm::ffi::ObjectRef")) return undefined;
    const container = reference.lookup("ContainerType");
    const object = container && RecordView.of(container.found[0].aliasedType, container.owner);
    const nullable = reference.lookup("_type_is_nullable")?.found[0].evaluate() !== 0n;
    return object && this.objectType(object, nullable);
  }

  /** For a subclass of `Object`. */
  objectType(object: RecordView, nullable: boolean): FfiType | undefined {
    if (!object.pathTo("tvm::ffi::Object")) return undefined;
    if (object.pathTo("tvm::ffi::TensorObj")) return OBJECT_RULES.get("ffi.Tensor");
    const typeKey = this.typeKey(object);
    return OBJECT_RULES.get(typeKey) ?? { kind: "object", typeKey, nullable };
  }

  /**
   * libclang lists no member of a template's instance, so a key that depends on the arguments shows
   * only where code uses it. `builder` is the constructor of the class's `ObjectDef`, which does.
   */
  learnInstanceKey(object: RecordView, builder: Cursor): void {
    const declared = object.lookup("_type_key");
    if (!declared || variableText(declared.found[0]) !== undefined) return;
    if (builder.unit.options.incomplete) throw new NeedsInstances();
    const variable = keyUsedBy(builder);
    const typeKey = variable && variableText(variable);
    if (typeKey !== undefined) this.#instanceKeys.set(declared.owner.identity, typeKey);
  }

  typeKey(object: RecordView): string {
    const declared = object.lookup("_type_key");
    const typeKey =
      declared &&
      (variableText(declared.found[0]) ?? this.#instanceKeys.get(declared.owner.identity));
    if (!declared || typeKey === undefined) {
      throw new Unbindable("unknown-type-key", `the type key of '${object.name}' is no constant`);
    }
    if (typeKey !== ROOT_KEY && !this.found.has(typeKey)) {
      const { declaration } = declared.owner;
      const facts = {
        typeKey,
        parent: ROOT_KEY,
        cppName: declaration.qualifiedName,
        definition: declaration.location,
        doc: documentationOf(declaration),
        dataMembers: countDataMembers(declared.owner),
      };
      this.found.set(typeKey, facts);
      facts.parent = this.#parentKey(declared.owner, typeKey);
    }
    return typeKey;
  }

  /** The parent is the one that the class declares to TVM-FFI, which may skip a C++ base. */
  #parentKey(object: RecordView, ownKey: string): string {
    const depth = object.lookup("_type_depth");
    const named = depth?.found[0].descendants().findLast(({ kind }) => kind === "TypeRef");
    const declared = named && RecordView.of(named.type, depth?.owner);
    const parent = [declared, ...object.bases].find((base) => base?.pathTo("tvm::ffi::Object"));
    const typeKey = parent && this.typeKey(parent);
    return typeKey === undefined || typeKey === ownKey ? ROOT_KEY : typeKey;
  }
}

/** Those of its bases and anonymous structs too, without the header of `ffi::Object`. */
function countDataMembers({ name, members, bases }: RecordView): number {
  if (name === "tvm::ffi::Object") return 0;
  const anonymous = members.flatMap(
    (member) => (isRecord(member) && member.isAnonymous && RecordView.ofDeclaration(member)) || [],
  );
  const own = members.filter(({ kind }) => kind === "FieldDecl").length;
  return [...bases, ...anonymous].reduce((sum, part) => sum + countDataMembers(part), own);
}

/** `OverloadObjectDef` leaves the key to the constructor of its base. */
function keyUsedBy(builder: Cursor): Cursor | undefined {
  for (const { kind, referenced } of builder.definition?.descendants() ?? []) {
    if (kind === "DeclRefExpr" && referenced?.spelling === "_type_key") return referenced;
    if (kind === "CallExpr" && referenced?.spelling === "ObjectDef") return keyUsedBy(referenced);
  }
  return undefined;
}
