import type { SourceLocation } from "./diagnostic.js";
import type { FfiType, IntType } from "./types.js";

export const MODEL_VERSION = 1;

/** The method that TVM-FFI calls to construct an object. */
export const CONSTRUCTOR_NAME = "__ffi_init__";

/** Everything that an SDK is made from. Plain JSON. */
export interface Model {
  version: typeof MODEL_VERSION;
  libraries: LibraryModel[];
}

/** What one compiled library offers. Every list is sorted by name, by code unit. */
export interface LibraryModel extends Bindings {
  name: string;
}

export interface Bindings {
  functions: FunctionModel[];
  /** Every class that is registered or mentioned, and all their ancestors below `ffi.Object`. */
  classes: ClassModel[];
  enums: EnumModel[];
  modules: ModuleModel[];
  unbound: UnboundRegistration[];
}

export interface Declared {
  /** Where it is registered. Absent when the model came from a compiled library. */
  location?: SourceLocation;
  /** Where its C++ definition (or else declaration) stands, when that is another place. */
  definition?: SourceLocation;
  doc?: Documentation;
}

/** Plain text, with comment markers and Doxygen commands taken out. */
export interface Documentation {
  text: string;
  returns?: string;
  deprecated?: string;
}

/** The entries of a `refl::Metadata`. */
export type UserMetadata = Record<string, string | number | boolean>;

export interface Callable extends Declared {
  /** `"packed"` takes any arguments and returns anything: it is untyped in C++ too. */
  signature: Signature | "packed";
  /** The C++ signature as a reader would write it. */
  cppSignature?: string;
  metadata?: UserMetadata;
}

export interface FunctionModel extends Callable {
  /** The registered name, or the exported symbol without its `__tvm_ffi_` prefix. */
  name: string;
  linkage: "global" | "symbol";
}

export interface Signature {
  parameters: Parameter[];
  result: FfiType;
}

export interface Parameter {
  /** Absent when C++ leaves it unnamed. */
  name?: string;
  type: FfiType;
  doc?: string;
  /** For a parameter that is spelled as, or resolves to, a tensor. */
  resolution?: TypeResolution;
  /** For a parameter of kind `tensor`. */
  contract?: TensorContract;
}

/** How the compiler's lookup led from a spelling to a declaration. */
export interface TypeResolution {
  spelled: string;
  resolved: string;
  path: { via: "namespace" | "alias" | "using-declaration" | "base class"; name: string }[];
}

/** What a function demands of a tensor on every path. A missing fact is not demanded. */
export interface TensorContract {
  /** DLPack dtype names, such as `float32`; any one of them passes. */
  dtypes?: string[];
  ranks?: number[];
  /** Device type names, such as `cpu` or `cuda`. */
  devices?: string[];
  contiguous?: true;
  /** Set when a doc tag or the config states a fact: the callee may not check it, so we do. */
  stated?: true;
}

export interface ClassModel extends Declared {
  typeKey: string;
  /** The parent's type key; `ffi.Object` at the top. */
  parent: string;
  cppName?: string;
  /** False for a class that signatures mention but no `ObjectDef` in the sources describes. */
  reflected: boolean;
  /** The class's own members, in the order of registration. Overloads repeat a name. */
  fields: FieldModel[];
  methods: MethodModel[];
  /** From `refl::init<...>`; the result of each signature is the class. */
  constructors: Callable[];
  /** Whether TVM-FFI generates a constructor from the fields, the inherited ones too. */
  fieldConstructor: boolean;
  /** The names of a reflected enum's entries. */
  entries: string[];
}

export interface FieldModel extends Declared {
  name: string;
  type: FfiType;
  writable: boolean;
  /** How the generated constructor takes this field. */
  init: "positional" | "keyword" | "none";
  hasDefault: boolean;
  metadata?: UserMetadata;
}

/** An instance method's signature leaves out `self`. */
export interface MethodModel extends Callable {
  name: string;
  static: boolean;
}

export interface EnumModel extends Declared {
  /** The qualified C++ name, such as `demo::Layout`. */
  name: string;
  underlying: IntType;
  /** Values are decimal text, since JSON has no 64-bit integers. */
  enumerators: { name: string; value: string; doc?: string }[];
}

/** The functions of a `Module` subclass. */
export interface ModuleModel extends Declared {
  /** What the module's `kind()` returns, or else its C++ class name. */
  kind: string;
  functions: (Callable & { name: string })[];
}

export interface UnboundRegistration {
  /** Absent when the name is computed at run time. A member reads `<type key>.<name>`. */
  name?: string;
  reason: string;
  location?: SourceLocation;
}
