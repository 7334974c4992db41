import type { Cursor, Type } from "../../clang/index.js";
import { RecordView } from "./records.js";

/** How many of their template arguments these construct when they are blank. */
const HELD_ARGUMENTS = new Map([
  ["std::array", 1],
  ["std::variant", 1],
  ["std::pair", 2],
  ["std::tuple", Infinity],
]);

/** Whether TVM-FFI can make a blank instance, which its generated constructor then fills. */
export function canCreateBlank(record: RecordView): boolean {
  if (record.declaration.isAbstract) return false;
  return isDefaultConstructible(record, false) || takesUnsafeInit(record);
}

/** The one constructor that these arguments can mean, if that is plain without the compiler. */
export function findConstructor(record: RecordView, given: Type[]): Cursor | undefined {
  const fitting = constructorsOf(record).filter((constructor) => {
    const parameters = constructor.arguments;
    return (
      parameters.length >= given.length && parameters.slice(given.length).every(hasInitializer)
    );
  });
  const exact = fitting.filter(({ arguments: parameters }) =>
    given.every((type, index) => parameters[index]?.type.bare.equals(type.bare)),
  );
  const [only, second] = exact.length > 0 ? exact : fitting.filter((c) => !isSpecial(c, record));
  return second ? undefined : only;
}

function constructorsOf(record: RecordView): Cursor[] {
  return record.members.filter(({ kind }) => kind === "CXXConstructor");
}

function isSpecial(constructor: Cursor, record: RecordView): boolean {
  const first = constructor.arguments[0]?.type.bare;
  return first !== undefined && (first.equals(record.declaration.type) || isUnsafeInit(first));
}

function isUnsafeInit(type: Type): boolean {
  return type.bare.spelling === "tvm::ffi::UnsafeInit";
}

function isDefaultConstructible(record: RecordView, asBase: boolean): boolean {
  const held = HELD_ARGUMENTS.get(record.name);
  if (held)
    return record.templateArguments.slice(0, held).every((type) => canBeBlank(type, record));
  const declared = record.members.filter(
    ({ kind, spelling }) =>
      kind === "CXXConstructor" ||
      (kind === "FunctionTemplate" && spelling.split("<")[0] === record.declaration.spelling),
  );
  if (declared.length > 0) {
    return declared.some((c) => c.isDefaultConstructor && !c.isDeleted && (asBase || c.isPublic));
  }
  return record.bases.every((base) => isDefaultConstructible(base, true)) && hasBlankFields(record);
}

function hasBlankFields(record: RecordView): boolean {
  return record.members
    .filter((member) => member.kind === "FieldDecl" && !hasInitializer(member))
    .every(({ type }) => canBeBlank(type, record));
}

function canBeBlank(type: Type, owner: RecordView): boolean {
  const { canonical } = type;
  if (canonical.kind.endsWith("Reference")) return false;
  if (canonical.kind === "ConstantArray") return canBeBlank(canonical.element, owner);
  const record = RecordView.of(type, owner);
  return record ? isDefaultConstructible(record, false) : !canonical.isConst;
}

function takesUnsafeInit(record: RecordView): boolean {
  const own = constructorsOf(record).some((constructor) => {
    const [first, ...others] = constructor.arguments;
    return (
      constructor.isPublic && first && isUnsafeInit(first.type) && others.every(hasInitializer)
    );
  });
  if (own) return true;
  const inherits = record.members.some(
    ({ kind, spelling }) => kind === "UsingDeclaration" && spelling === record.declaration.spelling,
  );
  return inherits && record.bases.some(takesUnsafeInit) && hasBlankFields(record);
}

/** An expression before the name is part of the type, such as an array's length. */
function hasInitializer(declaration: Cursor): boolean {
  const last = declaration.children.at(-1);
  if (!last?.isExpression) return false;
  const name = declaration.position?.offset ?? 0;
  return (last.position?.offset ?? name) >= name;
}
