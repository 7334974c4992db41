import type { SourceLocation } from "../../../model/diagnostic.js";
import type { Functions, RawCursor, RawString } from "./api.js";
import { locationOf, type ByteRange, type Position } from "./position.js";
import type { Token, TranslationUnit } from "./translation-unit.js";
import { Type } from "./type.js";

const EVALUATED = { integer: 1, float: 2, string: 4 };
const TEMPLATE_ARGUMENT = { type: 1, integer: 4 };
const EXTERNAL_LINKAGE = 4;
const HIDDEN_VISIBILITY = 1;
const DEPRECATED = 1;
const NOT_AVAILABLE = 2;
const PUBLIC_ACCESS = 1;

/** A node of the syntax tree: a declaration, statement, expression, reference or attribute. */
export class Cursor {
  /** As `clang_getCursorKindSpelling` gives it, such as `CallExpr` or `CXXMethod`. */
  readonly kind: string;
  readonly #c: Functions;
  readonly #raw: RawCursor;
  #children: Cursor[] | undefined;
  #hash: number | undefined;
  #spelling: string | undefined;
  #type: Type | undefined;

  constructor(
    readonly unit: TranslationUnit,
    raw: RawCursor,
  ) {
    this.#c = unit.api.c;
    this.#raw = raw;
    this.kind = unit.api.cursorKind(raw.kind).name;
  }

  static from(unit: TranslationUnit, raw: RawCursor): Cursor | undefined {
    return unit.api.cursorKind(raw.kind).isInvalid ? undefined : new Cursor(unit, raw);
  }

  get spelling(): string {
    return (this.#spelling ??= this.unit.api.text(this.#c.getCursorSpelling(this.#raw)));
  }

  /** Such as `tvm::ffi::Array`: without template arguments, inline and unnamed namespaces. */
  get qualifiedName(): string {
    const names = [this.spelling];
    for (let scope = this.parent; scope && scope.kind !== "TranslationUnit"; scope = scope.parent) {
      const transparent = !scope.spelling || this.#c.Cursor_isInlineNamespace(scope.#raw);
      if (!transparent) names.unshift(scope.spelling);
    }
    return names.join("::");
  }

  /** Identifies a declaration across translation units. */
  get usr(): string {
    return this.unit.api.text(this.#c.getCursorUSR(this.#raw));
  }

  /** Equal cursors have equal hashes. */
  get hash(): number {
    return (this.#hash ??= this.#c.hashCursor(this.#raw));
  }

  equals(other: Cursor | undefined): boolean {
    return other !== undefined && this.#c.equalCursors(this.#raw, other.#raw) !== 0;
  }

  get children(): Cursor[] {
    return (this.#children ??= this.#visit(false));
  }

  /** Every node below this one, parents before their children. One call: cheaper than recursing. */
  descendants(): Cursor[] {
    return this.#visit(true);
  }

  /** The scope that a declaration is a member of. */
  get parent(): Cursor | undefined {
    return this.wrap(this.#c.getCursorSemanticParent(this.#raw));
  }

  /** The declaration that a call, a name or a member access resolves to. */
  get referenced(): Cursor | undefined {
    return this.wrap(this.#c.getCursorReferenced(this.#raw));
  }

  get definition(): Cursor | undefined {
    return this.wrap(this.#c.getCursorDefinition(this.#raw));
  }

  /** The first declaration of the same entity. */
  get canonical(): Cursor {
    return new Cursor(this.unit, this.#c.getCanonicalCursor(this.#raw));
  }

  /** The template, or member of a template, that this declaration is an instance of. */
  get template(): Cursor | undefined {
    return this.wrap(this.#c.getSpecializedCursorTemplate(this.#raw));
  }

  /** The definition that an instance is made from; two steps away for a member template. */
  get templateDefinition(): Cursor | undefined {
    const { template } = this;
    return template && (template.definition ?? template.templateDefinition);
  }

  /** What a using-declaration, or a name that is not resolved yet, may mean. */
  get overloads(): Cursor[] {
    return this.#list(this.#c.getNumOverloadedDecls(this.#raw), this.#c.getOverloadedDecl);
  }

  /** A call's arguments, or a function's parameters. */
  get arguments(): Cursor[] {
    return this.#list(this.#c.Cursor_getNumArguments(this.#raw), this.#c.Cursor_getArgument);
  }

  /** Of an instance of a class or of a free function. Packs and other kinds are `undefined`. */
  get templateArguments(): (Type | bigint | undefined)[] {
    const length = this.#c.Cursor_getNumTemplateArguments(this.#raw);
    return Array.from({ length }, (_, index) => {
      const kind = this.#c.Cursor_getTemplateArgumentKind(this.#raw, index);
      if (kind === TEMPLATE_ARGUMENT.type) {
        return new Type(this, this.#c.Cursor_getTemplateArgumentType(this.#raw, index));
      }
      if (kind !== TEMPLATE_ARGUMENT.integer) return undefined;
      return BigInt(this.#c.Cursor_getTemplateArgumentValue(this.#raw, index));
    });
  }

  /** The same as text, also of a method, and with packs expanded: libclang can only print those. */
  get printedTemplateArguments(): string[] {
    const { printed, spelling } = this;
    const start = printed.indexOf(`${spelling}<`);
    if (start < 0 || this.template?.kind !== "FunctionTemplate") return [];
    const list = printed.slice(start + spelling.length + 1, printed.indexOf(">(", start));
    return list
      .replace(/(?<=^|, )<(.*)>$/, "$1")
      .split(", ")
      .filter(Boolean);
  }

  /** Of a function definition or a lambda. */
  get body(): Cursor | undefined {
    return this.children.findLast(({ kind }) => kind === "CompoundStmt" || kind === "CXXTryStmt");
  }

  /** Of a variable. */
  get initializer(): Cursor | undefined {
    return this.wrap(this.#c.Cursor_getVarDeclInitializer(this.#raw));
  }

  get type(): Type {
    return (this.#type ??= new Type(this, this.#c.getCursorType(this.#raw)));
  }

  get resultType(): Type {
    return new Type(this, this.#c.getCursorResultType(this.#raw));
  }

  /** What a typedef or alias stands for. */
  get aliasedType(): Type {
    return new Type(this, this.#c.getTypedefDeclUnderlyingType(this.#raw));
  }

  get enumIntegerType(): Type {
    return new Type(this, this.#c.getEnumDeclIntegerType(this.#raw));
  }

  enumeratorValue(signed: boolean): bigint {
    const { getEnumConstantDeclValue, getEnumConstantDeclUnsignedValue } = this.#c;
    return BigInt(
      (signed ? getEnumConstantDeclValue : getEnumConstantDeclUnsignedValue)(this.#raw),
    );
  }

  /** Of a built-in unary, binary or compound assignment operator, also inside a macro. */
  get operator(): string | undefined {
    const { api } = this.unit;
    if (this.kind === "UnaryOperator") {
      const kind = this.#c.getCursorUnaryOperatorKind(this.#raw);
      return api.text(this.#c.getUnaryOperatorKindSpelling(kind));
    }
    if (this.kind !== "BinaryOperator" && this.kind !== "CompoundAssignOperator") return undefined;
    const kind = this.#c.getCursorBinaryOperatorKind(this.#raw);
    return api.text(this.#c.getBinaryOperatorKindSpelling(kind));
  }

  /** The value of a constant expression or variable: integers and booleans as `bigint`. */
  evaluate(): bigint | number | string | undefined {
    const c = this.#c;
    const result = c.Cursor_Evaluate(this.#raw);
    if (!result) return undefined;
    const kind = c.EvalResult_getKind(result);
    let value: bigint | number | string | undefined;
    if (kind === EVALUATED.float) value = c.EvalResult_getAsDouble(result);
    if (kind === EVALUATED.string) value = c.EvalResult_getAsStr(result);
    if (kind === EVALUATED.integer) {
      const unsigned = c.EvalResult_isUnsignedInt(result);
      value = BigInt((unsigned ? c.EvalResult_getAsUnsigned : c.EvalResult_getAsLongLong)(result));
    }
    c.EvalResult_dispose(result);
    return value;
  }

  /** The documentation comment of any declaration of this entity, with its markers. */
  get comment(): string {
    return this.unit.api.text(this.#c.Cursor_getRawCommentText(this.#raw));
  }

  /** A declaration as the compiler would write it: macros expanded, template arguments filled in. */
  get printed(): string {
    return this.unit.api.text(this.#c.getCursorPrettyPrinted(this.#raw, null));
  }

  /** The message of `[[deprecated]]`, which may be empty. */
  get deprecation(): string | undefined {
    if (this.#c.getCursorAvailability(this.#raw) !== DEPRECATED) return undefined;
    const text = new BigUint64Array(2);
    this.#c.getCursorPlatformAvailability(this.#raw, new Uint32Array(1), text, null, null, null, 0);
    const [data, flags = 0n] = text;
    return this.unit.api.text({
      data,
      flags: Number(BigInt.asUintN(32, flags)),
    } as unknown as RawString);
  }

  /** Where the text is; inside a macro's body, where the macro is used. */
  get position(): Position | undefined {
    return this.unit.position(this.#c.getCursorLocation(this.#raw));
  }

  /** Like `position`, but a macro's arguments are placed at the macro's name too. */
  get expansionPosition(): Position | undefined {
    return this.unit.position(this.#c.getCursorLocation(this.#raw), true);
  }

  get location(): SourceLocation | undefined {
    return locationOf(this.position);
  }

  get extent(): ByteRange | undefined {
    return this.unit.range(this.#c.getCursorExtent(this.#raw));
  }

  tokens(): Token[] {
    const extent = this.extent;
    return extent ? this.unit.tokens(extent) : [];
  }

  /** The token at this cursor where it is really spelled, which may be in a macro's definition. */
  get spelledToken(): string | undefined {
    const location = this.#c.getCursorLocation(this.#raw);
    return this.unit.tokensOf(this.#c.getRange(location, location))[0]?.text;
  }

  get isInSystemHeader(): boolean {
    return this.#c.Location_isInSystemHeader(this.#c.getCursorLocation(this.#raw)) !== 0;
  }

  get isExpression(): boolean {
    return this.unit.api.cursorKind(this.#raw.kind).isExpression;
  }

  /** A call's argument that the caller left to its default. */
  get isOmittedArgument(): boolean {
    return this.kind === "UnexposedExpr" && this.children.length === 0;
  }

  get isDeclaration(): boolean {
    return this.unit.api.cursorKind(this.#raw.kind).isDeclaration;
  }

  get isDefinition(): boolean {
    return this.#c.isCursorDefinition(this.#raw) !== 0;
  }

  /** The compiler gave up on this declaration, and may have put `int` for a type. */
  get isInvalid(): boolean {
    return this.#c.isInvalidDeclaration(this.#raw) !== 0;
  }

  get isAnonymous(): boolean {
    return this.#c.Cursor_isAnonymous(this.#raw) !== 0;
  }

  get isInlineNamespace(): boolean {
    return this.#c.Cursor_isInlineNamespace(this.#raw) !== 0;
  }

  get isScopedEnum(): boolean {
    return this.#c.EnumDecl_isScoped(this.#raw) !== 0;
  }

  get isInlineFunction(): boolean {
    return this.#c.Cursor_isFunctionInlined(this.#raw) !== 0;
  }

  get isStaticMethod(): boolean {
    return this.#c.CXXMethod_isStatic(this.#raw) !== 0;
  }

  get isVirtualMethod(): boolean {
    return this.#c.CXXMethod_isVirtual(this.#raw) !== 0;
  }

  /** A call of a virtual method whose target the object decides: not one like `Base::f()`. */
  get isDynamicCall(): boolean {
    return this.#c.Cursor_isDynamicCall(this.#raw) !== 0;
  }

  get isAbstract(): boolean {
    return this.#c.CXXRecord_isAbstract(this.#raw) !== 0;
  }

  /** Also true of a defaulted function that the compiler had to delete. */
  get isDeleted(): boolean {
    return this.#c.getCursorAvailability(this.#raw) === NOT_AVAILABLE;
  }

  get isPublic(): boolean {
    return this.#c.getCXXAccessSpecifier(this.#raw) === PUBLIC_ACCESS;
  }

  get isDefaultConstructor(): boolean {
    return this.#c.CXXConstructor_isDefaultConstructor(this.#raw) !== 0;
  }

  get hasAttributes(): boolean {
    return this.#c.Cursor_hasAttrs(this.#raw) !== 0;
  }

  get hasExternalLinkage(): boolean {
    return this.#c.getCursorLinkage(this.#raw) === EXTERNAL_LINKAGE;
  }

  /** Whether a shared library keeps it to itself. */
  get isHidden(): boolean {
    return this.#c.getCursorVisibility(this.#raw) === HIDDEN_VISIBILITY;
  }

  get hasGlobalStorage(): boolean {
    return this.#c.Cursor_hasVarDeclGlobalStorage(this.#raw) === 1;
  }

  /** Another node of the same unit. */
  wrap(raw: RawCursor): Cursor | undefined {
    return Cursor.from(this.unit, raw);
  }

  #visit(recurse: boolean): Cursor[] {
    return this.unit.api.visit(this.#raw, recurse).map((raw) => new Cursor(this.unit, raw));
  }

  #list(length: number, get: (raw: RawCursor, index: number) => RawCursor): Cursor[] {
    return Array.from({ length }, (_, index) => new Cursor(this.unit, get(this.#raw, index)));
  }
}
