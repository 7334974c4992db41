import type { BodyFacts } from "../contracts/body-facts.js";
import type { Diagnostic, SourceLocation } from "../../../model/diagnostic.js";
import type {
  ClassModel,
  DefaultArgument,
  Documentation,
  EnumModel,
} from "../../../model/model.js";
import type { FieldModel, FunctionModel, Signature, UserMetadata } from "../../../model/model.js";
import type { ModuleOrigin } from "./module-kinds.js";

/** All that one translation unit contributes to the model. Plain JSON, so it can be cached. */
export interface UnitFacts {
  file: string;
  /** What happens when the library loads, in order, and what it exports. */
  registrations: Registration[];
  /** What calling each function would do, for those that code elsewhere or the SDK could call. */
  helpers: Helper[];
  /** The functions that load-time code calls and that are defined elsewhere. */
  calls: Effects["calls"];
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
  /** The `functionId` of each function that it calls and that another unit defines. */
  calls: string[];
}

export interface Helper extends Effects {
  /** Its `functionId`. */
  id: string;
  name: string;
  /** Whether its registrations get a warning if nothing calls it. */
  isReported: boolean;
}

export type Registration = { location?: SourceLocation; registeredBy?: string[] } & (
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

export type CallableRegistration = Extract<Registration, { callable: CallableFacts }>;

/** How messages and `registeredBy` name it. */
export function registeredName(registration: CallableRegistration): string {
  if (registration.kind === "constructor") return registration.typeKey;
  if (registration.kind === "method") return `${registration.typeKey}.${registration.name}`;
  return registration.name;
}

interface MemberFacts {
  typeKey: string;
  callable: CallableFacts;
  /** Whether TVM-FFI chooses between it and an earlier member of its name. */
  overloads: boolean;
}

export type ClassFacts = Pick<
  ClassModel,
  "typeKey" | "parent" | "cppName" | "definition" | "doc" | "dataMembers"
>;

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
  /** The `functionId` of the function. */
  id?: string;
  /** Set when this unit saw only a declaration. */
  usr?: string;
  /** The function's parameter `i + shift` is the signature's `i`: a `self` comes or goes. */
  shift: number;
  docString?: string;
  metadata?: UserMetadata;
}

/** What is known of a C++ function or lambda, beyond its types. */
export interface FunctionFacts {
  location?: SourceLocation;
  cppSignature: string;
  /** An unnamed parameter has the empty name. */
  parameterNames: string[];
  comment?: DocComment;
  /** The text of each `@tensor` tag in the comment. */
  tensorTags?: string[];
  /** By parameter, if any has one. */
  defaults?: (DefaultArgument | null)[];
  body?: BodyFacts;
  moduleOrigins?: ModuleOrigin[];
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
