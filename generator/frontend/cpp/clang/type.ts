import type { Functions, RawType } from "./api.js";
import type { Cursor } from "./cursor.js";
import type { TranslationUnit } from "./translation-unit.js";

/** A C++ type. Asking for a part that it lacks gives a type of kind `Invalid`. */
export class Type {
  /** As `clang_getTypeKindSpelling` gives it, such as `Record`, `Pointer` or `ULong`. */
  readonly kind: string;
  readonly unit: TranslationUnit;
  readonly #c: Functions;
  readonly #raw: RawType;
  #bare: Type | undefined;

  /** `origin` is the node that this type, or the one it is part of, was taken from. */
  constructor(
    private readonly origin: Cursor,
    raw: RawType,
  ) {
    const unit = (this.unit = origin.unit);
    this.#c = unit.api.c;
    this.#raw = raw;
    this.kind = unit.api.typeKind(raw.kind);
  }

  get spelling(): string {
    return this.unit.api.text(this.#c.getTypeSpelling(this.#raw));
  }

  get canonical(): Type {
    return this.#derive(this.#c.getCanonicalType);
  }

  /** The canonical type without reference, `const` and `volatile`. */
  get bare(): Type {
    if (!this.#bare) {
      const bare = this.canonical.nonReference.unqualified;
      this.#bare = bare.#bare = bare;
    }
    return this.#bare;
  }

  get unqualified(): Type {
    return this.#derive(this.#c.getUnqualifiedType);
  }

  get nonReference(): Type {
    return this.#derive(this.#c.getNonReferenceType);
  }

  /** Of a pointer, a reference or a pointer to a member. */
  get pointee(): Type {
    return this.#derive(this.#c.getPointeeType);
  }

  /** Of a C array. */
  get element(): Type {
    return this.#derive(this.#c.getArrayElementType);
  }

  /** The class of a pointer to a member. */
  get memberOf(): Type {
    return this.#derive(this.#c.Type_getClassType);
  }

  /** What an `Elaborated` type names. Releases from 22 on have no such types. */
  get named(): Type {
    return this.kind === "Elaborated" ? this.#derive(this.#c.Type_getNamedType) : this;
  }

  /** Of a function type. */
  get result(): Type {
    return this.#derive(this.#c.getResultType);
  }

  /** Of a function type. */
  get parameters(): Type[] {
    return this.#list(this.#c.getNumArgTypes(this.#raw), this.#c.getArgType);
  }

  /** With packs expanded. An argument that is no type has the kind `Invalid`. */
  get templateArguments(): Type[] {
    const count = this.#c.Type_getNumTemplateArguments(this.#raw);
    return this.#list(count, this.#c.Type_getTemplateArgumentAsType);
  }

  get declaration(): Cursor | undefined {
    return this.origin.wrap(this.#c.getTypeDeclaration(this.#raw));
  }

  get isConst(): boolean {
    return this.#c.isConstQualifiedType(this.#raw) !== 0;
  }

  /** In bytes; negative for a type that has no size. */
  get size(): number {
    return Number(this.#c.Type_getSizeOf(this.#raw));
  }

  equals(other: Type): boolean {
    return this.#c.equalTypes(this.#raw, other.#raw) !== 0;
  }

  #derive(get: (raw: RawType) => RawType): Type {
    // Several of libclang's getters dereference an invalid type.
    return this.kind === "Invalid" ? this : new Type(this.origin, get(this.#raw));
  }

  #list(length: number, get: (raw: RawType, index: number) => RawType): Type[] {
    return Array.from({ length }, (_, index) => new Type(this.origin, get(this.#raw, index)));
  }
}
