import { CONSTRUCTOR_NAME } from "../../../../model/model.js";
import type { FfiType } from "../../../../model/types.js";
import { callableOf, readSignature } from "../callable.js";
import { Unbindable } from "../unbindable.js";
import { documentationOf } from "../function-facts.js";
import { canCreateBlank, findConstructor } from "../syntax/constructors.js";
import { namedDeclaration } from "../syntax/expressions.js";
import { RecordView } from "../syntax/records.js";
import { readExtras, withExtras } from "./extras.js";
import type { Form, Site } from "./form.js";

/** The class that an `ObjectDef<Class>` describes. */
function classOf({ callee, types }: Site): { record: RecordView; typeKey: string } {
  const type = callee.parent?.type.templateArguments[0];
  const record = type && RecordView.of(type);
  if (!record || record.declaration.isInvalid) {
    throw new Unbindable("broken-registration", "its class did not compile");
  }
  if (callee.kind === "CXXConstructor") types.classes.learnInstanceKey(record, callee);
  return { record, typeKey: types.classes.typeKey(record) };
}

const object: Form = (site) => {
  const { record, typeKey } = classOf(site);
  const { docString, init = true } = readExtras(site, 0);
  const fieldConstructor = init && generatesConstructors(site) && canCreateBlank(record);
  return { kind: "class", typeKey, doc: docString, fieldConstructor };
};

/** `ObjectDef` makes the constructor in its destructor, which early releases do not have. */
function generatesConstructors({ callee }: Site): boolean {
  const builder = callee.parent && RecordView.of(callee.parent.type);
  return [builder, ...(builder?.bases ?? [])].some((record) =>
    record?.members.some(({ kind }) => kind === "CXXDestructor"),
  );
}

function field(writable: boolean): Form {
  return (site) => {
    const { typeKey } = classOf(site);
    const name = site.name(typeKey);
    const declaration = namedDeclaration(site.operand(1));
    const type = site.types.resolve(site.operand(1).cursor.type.bare.pointee);
    const { docString, metadata, ...flags } = readExtras(site, 2);
    const comment = declaration && documentationOf(declaration);
    const taken = flags.keywordOnly ? "keyword" : "positional";
    return {
      kind: "field",
      typeKey,
      field: {
        name,
        type,
        writable,
        init: flags.init === false ? "none" : taken,
        hasDefault: flags.hasDefault ?? false,
        location: site.location,
        definition: declaration?.location,
        doc: docString ? { ...comment, text: docString } : comment,
        metadata,
      },
    };
  };
}

function method(isStatic: boolean): Form {
  return (site) => {
    const { typeKey } = classOf(site);
    const name = site.name(typeKey);
    const isFactory = name === CONSTRUCTOR_NAME;
    const callable = withExtras(site.callable({ hidesSelf: !isStatic && !isFactory }), site, 2);
    const member = { typeKey, callable, overloads: makesOverloads(site) };
    if (!isFactory) return { kind: "method", name, static: isStatic, ...member };
    if (callable.signature !== "packed") callable.signature.result = instanceOf(typeKey);
    return { kind: "constructor", ...member };
  };
}

const constructor: Form = (site) => {
  const { record, typeKey } = classOf(site);
  site.subject = `${typeKey}.${CONSTRUCTOR_NAME}`;
  const given = site.operand(0).cursor.type.bare.templateArguments;
  const signature = readSignature(site.types, given, instanceOf(typeKey));
  const callable = callableOf(signature, findConstructor(record, given), site.comment);
  const overloads = makesOverloads(site);
  return { kind: "constructor", typeKey, overloads, callable: withExtras(callable, site, 1) };
};

function instanceOf(typeKey: string): FfiType {
  return { kind: "object", typeKey, nullable: false };
}

function makesOverloads({ callee }: Site): boolean {
  return callee.parent?.spelling === "OverloadObjectDef";
}

const instanceMethod = method(false);

const methodOrConstructor: Form = (site) =>
  RecordView.of(site.operand(0).cursor.type)?.name === "tvm::ffi::reflection::init"
    ? constructor(site)
    : instanceMethod(site);

const entry: Form = (site) => {
  const { typeKey } = classOf(site);
  return { kind: "entry", typeKey, name: site.name(typeKey) };
};

function builder(name: string): Record<string, Form> {
  return {
    [`tvm::ffi::reflection::${name}::${name}`]: object,
    [`tvm::ffi::reflection::${name}::def_ro`]: field(false),
    [`tvm::ffi::reflection::${name}::def_rw`]: field(true),
    [`tvm::ffi::reflection::${name}::def`]: methodOrConstructor,
    [`tvm::ffi::reflection::${name}::def_static`]: method(true),
  };
}

export const OBJECT_FORMS: Record<string, Form> = {
  ...builder("ObjectDef"),
  ...builder("OverloadObjectDef"),
  "tvm::ffi::reflection::EnumDef::EnumDef": entry,
};
