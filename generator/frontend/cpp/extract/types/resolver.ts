import type { Cursor, Type } from "../../clang/index.js";
import { distinct } from "../../../../model/collections.js";
import type { Diagnostic } from "../../../../model/diagnostic.js";
import type { EnumModel } from "../../../../model/model.js";
import type { FfiType } from "../../../../model/types.js";
import { ifBindable, Unbindable } from "../unbindable.js";
import { documentationOf } from "../function-facts.js";
import { RecordView } from "../syntax/records.js";
import { ClassTable } from "./classes.js";
import { BUILTIN_RULES, CLASS_RULES, integerType, POINTER_RULES } from "./table.js";
import { fallbacksOf, storedType, type TraitsIndex } from "./traits.js";

const MAX_TYPE_DEPTH = 32;
const MAX_TYPE_PARTS = 4096;

/** Turns C++ types into the model's, and collects the classes and enums that it meets. */
export class TypeResolver {
  readonly classes = new ClassTable();
  readonly enums: EnumModel[] = [];
  readonly warnings: Diagnostic[] = [];
  /** The classes and enums that were resolved. A recursive mention gets the class without `accepts`. */
  readonly #named = new Map<string, FfiType>();
  #depth = 0;
  #parts = 0;

  constructor(private readonly traits: TraitsIndex) {}

  /** Throws `Unbindable` for a type that cannot cross. */
  resolve(type: Type): FfiType {
    if (this.#depth === 0) this.#parts = 0;
    if (this.#depth > MAX_TYPE_DEPTH || ++this.#parts > MAX_TYPE_PARTS) {
      const limit = `${MAX_TYPE_DEPTH} levels of nesting or ${MAX_TYPE_PARTS} parts`;
      throw new Unbindable("type-too-large", `a type is beyond the limit of ${limit}`);
    }
    if (hasBrokenAlias(type)) notCompiled(type);
    this.#depth++;
    try {
      return this.#resolveBare(type.bare);
    } finally {
      this.#depth--;
    }
  }

  /** A pointer to an `Object` subclass, or such a class as `this`. */
  resolveObject(type: Type, nullable: boolean): FfiType {
    const record = RecordView.of(type);
    return (record && this.classes.objectType(record, nullable)) ?? cannotCross(type);
  }

  #resolveBare(type: Type): FfiType {
    const builtin = BUILTIN_RULES.get(type.kind) ?? integerType(type);
    if (builtin) return builtin;
    if (type.kind === "Pointer") return this.#resolvePointer(type);
    const declaration =
      type.kind === "Record" || type.kind === "Enum" ? type.declaration : undefined;
    if (!declaration) return cannotCross(type);
    if (declaration.isInvalid) notCompiled(type);
    const rule = CLASS_RULES.get(declaration.qualifiedName);
    if (!rule) return this.#named.get(keyOf(type)) ?? this.#resolveNamed(type, declaration);
    if (typeof rule !== "function") return rule;
    const given = type.templateArguments;
    const at = (index: number): Type => given[index] ?? cannotCross(type);
    return rule({
      type,
      argument: (index) => this.resolve(at(index)),
      arguments: () => given.map((argument) => this.resolve(argument)),
      object: (nullable) => this.resolveObject(at(0), nullable),
      signature: () => {
        const parameters = at(0).parameters.map((parameter) => this.resolve(parameter));
        return { kind: "function", signature: { parameters, result: this.resolve(at(0).result) } };
      },
    });
  }

  #resolvePointer(type: Type): FfiType {
    const { pointee } = type;
    if (pointee.kind === "Void") return { kind: "pointer" };
    if (pointee.kind.startsWith("Char_") && pointee.isConst) return { kind: "string", raw: true };
    const record = RecordView.of(pointee);
    const known =
      record && (POINTER_RULES.get(record.name) ?? this.classes.objectType(record, false));
    return known ?? this.#resolveByTraits(type) ?? cannotCross(type);
  }

  #resolveNamed(type: Type, declaration: Cursor): FfiType {
    const record = RecordView.of(type);
    const reference = record && this.classes.referenceType(record);
    let resolved = reference ?? this.#resolveByTraits(type);
    resolved ??= record ? this.#unknownClass(type) : this.#resolveEnum(declaration);
    this.#named.set(keyOf(type), resolved);
    if (reference?.kind === "object") {
      const accepts = this.#conversions(type, reference.typeKey);
      if (accepts.length > 0) this.#named.set(keyOf(type), (resolved = { ...reference, accepts }));
    }
    return resolved;
  }

  /** What a reference class accepts besides its own objects, as one flat list. */
  #conversions(type: Type, typeKey: string): FfiType[] {
    const traits = this.traits.find(type);
    const found = (traits ? fallbacksOf(traits) : [])
      .flatMap((fallback) => ifBindable(() => this.resolve(fallback)) ?? [])
      .flatMap((option): FfiType[] => {
        if (option.kind !== "object") return [option];
        const { accepts = [], ...object } = option;
        return object.typeKey === typeKey ? accepts : [{ ...object, nullable: false }, ...accepts];
      });
    return distinct(found);
  }

  #resolveByTraits(type: Type): FfiType | undefined {
    const traits = this.traits.find(type);
    if (!traits) return undefined;
    const stored = ifBindable(() => storedType(traits, type, (part) => this.resolve(part)));
    return stored ?? this.#untyped(type, traits.declaration);
  }

  /** A `TypeTraits` that picks its types by a condition may cover this class. */
  #unknownClass(type: Type): FfiType {
    const traits = this.traits.conditional;
    return traits ? this.#untyped(type, traits) : cannotCross(type);
  }

  #untyped(type: Type, traits: Cursor): FfiType {
    this.warnings.push({
      severity: "warning",
      code: "opaque-type-traits",
      message: `'${type.spelling}' is bound as any value: its TypeTraits do not say what it becomes`,
      location: traits.location,
      remedy: "Give the traits a `field_static_type_index`, or override the type in the config.",
    });
    return { kind: "any" };
  }

  #resolveEnum(declared: Cursor): FfiType {
    const declaration = declared.definition ?? declared;
    const underlying = integerType(declaration.enumIntegerType.canonical);
    if (!underlying) return cannotCross(declaration.type);
    const enumerators = declaration.children
      .filter(({ kind }) => kind === "EnumConstantDecl")
      .map((enumerator) => ({
        name: enumerator.spelling,
        value: enumerator.enumeratorValue(underlying.signed).toString(),
        doc: documentationOf(enumerator)?.text,
      }));
    if (declaration.isAnonymous || enumerators.length === 0) return underlying;
    const name = declaration.qualifiedName;
    const doc = documentationOf(declaration);
    this.enums.push({ name, underlying, enumerators, definition: declaration.location, doc });
    return { kind: "enum", name, underlying };
  }
}

/** The local types of different blocks can be spelled alike. */
function keyOf({ spelling, declaration }: Type): string {
  return `${spelling}@${declaration?.hash}`;
}

function cannotCross(type: Type): never {
  throw new Unbindable("unsupported-type", `'${type.spelling}' cannot cross the FFI`);
}

function notCompiled(type: Type): never {
  throw new Unbindable("broken-registration", `'${type.spelling}' did not compile`);
}

/** The compiler makes an alias with an error an alias of `int`. */
function hasBrokenAlias(type: Type): boolean {
  const { named } = type.nonReference;
  const alias = named.kind === "Typedef" ? named.declaration : undefined;
  return alias !== undefined && (alias.isInvalid || hasBrokenAlias(alias.aliasedType));
}
