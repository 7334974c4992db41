import type { BodyFacts } from "../contracts/body-facts.js";
import type { Diagnostic, SourceLocation } from "../../../model/diagnostic.js";
import type { ClassModel, Documentation, EnumModel } from "../../../model/model.js";
import type { FieldModel, FunctionModel, Signature, UserMetadata } from "../../../model/model.js";

/** All that one translation unit contributes to the model. Plain JSON, so it can be cached. */
export interface UnitFacts {
  file: string;
  /** What happens when the library loads, in order, and what it exports. */
  registrations: Registration[];
  /** By USR: functions that no load-time code of this unit calls, though another unit's may. */
  helpers: Record<string, Effects & { name: string }>;
  /** The USRs of functions that load-time code calls and that are defined elsewhere. */
  calls: string[];
  /** By USR: the functions defined here that another unit could register. */
  definitions: Record<string, FunctionFacts>;
  /** The classes and enums that the registrations mention, with the classes' ancestors. */
  classes: ClassFacts[];
  enums: EnumModel[];
  diagnostics: Diagnostic[];
  findings: AmbiguousName[];
}

/** What running some code does. */
export interface Effects {
  registrations: Registration[];
  /** The USRs of the functions that it calls and that another unit defines. */
  calls: string[];
}

export type Registration = { location?: SourceLocation } & (
  | { kind: "function"; name: string; linkage: FunctionModel["linkage"]; callable: CallableFacts }
  | { kind: "symbol-doc"; name: string; doc: string }
  | { kind: "class"; typeKey: string; doc?: string; fieldConstructor: boolean }
  | { kind: "field"; typeKey: string; field: FieldModel }
  | ({ kind: "method"; name: string; static: boolean } & MemberFacts)
  | ({ kind: "constructor" } & MemberFacts)
  | { kind: "entry"; typeKey: string; name: string }
  | { kind: "module-function"; module: ModuleFacts; name: string; callable: CallableFacts }
  | { kind: "unbound"; name?: string; problem: Diagnostic }
);

interface MemberFacts {
  typeKey: string;
  callable: CallableFacts;
  /** Whether TVM-FFI chooses between it and an earlier member of its name. */
  overloads: boolean;
}

export type ClassFacts = Pick<ClassModel, "typeKey" | "parent" | "cppName" | "definition" | "doc">;

export interface ModuleFacts {
  kind: string;
  location?: SourceLocation;
  doc?: Documentation;
}

/** A registered callable, before the definition that another unit may hold is joined to it. */
export interface CallableFacts {
  /** Its parameters get their names and docs from the function, when units are linked. */
  signature: Signature | "packed";
  function?: FunctionFacts;
  /** Set when this unit saw only a declaration. */
  usr?: string;
  /** The function's parameter `i + shift` is the signature's `i`: a `self` comes or goes. */
  shift: number;
  docString?: string;
  metadata?: UserMetadata;
}

/** What a C++ function or lambda says of itself, beyond its types. */
export interface FunctionFacts {
  location?: SourceLocation;
  cppSignature: string;
  /** An unnamed parameter has the empty name. */
  parameterNames: string[];
  comment?: DocComment;
  /** The text of each `@tensor` tag in the comment. */
  tensorTags?: string[];
  body?: BodyFacts;
}

export interface DocComment extends Documentation {
  parameters: { name: string; text: string }[];
}

/** A name that the compiler's lookup found in more than one place. */
export interface AmbiguousName {
  spelled: string;
  location: SourceLocation;
  /** The bytes of the name. Absent when a macro's definition holds it. */
  range?: { file: string; start: number; end: number };
  candidates: {
    qualifiedName: string;
    location?: SourceLocation;
    /** Whether it can cross the FFI at all, as a tensor or as anything else. */
    crosses: boolean;
    isTensor: boolean;
  }[];
}
