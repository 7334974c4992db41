import type { TensorContract } from "./contract.js";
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
  executable?: ExecutableModel;
}

export interface Declared {
  /** Where it is registered. Absent when the model came from a compiled library. */
  location?: SourceLocation;
  /** Where C++ defines it (or else declares it), when that is another place. */
  definition?: SourceLocation;
  doc?: Documentation;
  /** Set by the config's `renames`: its name in the SDK, with dots between namespaces. */
  sdkName?: string;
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
  /** Asynchronous calls may overlap even when they share a mutable object. */
  threadSafe?: true;
}

/** A global function or class. */
export interface Registered {
  /**
   * Set when loading the library does not register it: it exists once one of these functions,
   * given by `FunctionModel.name`, has been called.
   */
  registeredBy?: string[];
  /** Checksums of the interface before the config applies, space-separated. Needs the sources. */
  checksum?: string;
}

export interface FunctionModel extends Callable, Registered {
  /** The registered name, or the exported symbol without its `__tvm_ffi_` prefix. */
  name: string;
  linkage: "global" | "symbol";
  /** It assumes, without checking, that each tensor's address is a multiple of this. */
  alignment?: number;
}

export interface Signature {
  parameters: Parameter[];
  result: FfiType;
  /** What a tensor result, or a tuple's tensors, are known to be. */
  resultContract?: TensorContract;
}

export interface Parameter {
  /** Absent when C++ leaves it unnamed. */
  name?: string;
  type: FfiType;
  doc?: string;
  /** For a parameter that is spelled as, or resolves to, a tensor. */
  resolution?: TypeResolution;
  /** For a tensor, an optional tensor, or a tuple that holds tensors. */
  contract?: TensorContract;
  /** The C++ default argument. The callee still needs every argument, so the caller passes it. */
  default?: DefaultArgument;
}

export interface DefaultArgument {
  /** As the source spells it. */
  text: string;
  /** Absent when it is not a constant. The parameter is then required, even an optional one. */
  value?: Constant;
}

export type Constant =
  | { kind: "none" }
  | { kind: "bool"; value: boolean }
  /** Decimal text, since JSON has no 64-bit integers. Also an enum's value. */
  | { kind: "int"; value: string }
  /** Text that JavaScript's `Number` reads exactly, `Infinity`, `NaN` and `-0` included. */
  | { kind: "float"; value: string }
  | { kind: "string"; value: string }
  /** A DLPack name, such as `float32`. */
  | { kind: "dtype"; value: string }
  /** Such as `cuda:0`. */
  | { kind: "device"; value: string };

/** How the compiler's lookup led from a spelling to a declaration. */
export interface TypeResolution {
  spelled: string;
  resolved: string;
  path: { via: "namespace" | "alias" | "using-declaration" | "base class"; name: string }[];
}

export interface ClassModel extends Declared, Registered {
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
  /** How many data members the C++ class and its bases below `ffi::Object` have. Only sources tell. */
  dataMembers?: number;
  /** The names of a reflected enum's entries. */
  entries: string[];
  /** Asynchronous calls that share an instance may overlap. */
  threadSafe?: true;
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

/** A Relax executable, which runs on TVM's virtual machine. */
export interface ExecutableModel {
  /** The device type that it was compiled for. */
  device: string;
  weights: WeightModel[];
  functions: ExecutableFunction[];
}

/** What the kernels that use a weight require of it. */
export interface WeightModel {
  name: string;
  dtype?: string;
  /** `null` is any extent. */
  shape?: (number | null)[];
  /** The number of elements. */
  size?: number;
}

/** `signature` has the inputs only. */
export interface ExecutableFunction extends Callable {
  name: string;
  /** The weights that follow the inputs; `null` is one that no function uses. */
  weights: (string | null)[];
}

export interface UnboundRegistration {
  /** Absent when the name is computed at run time. A member reads `<type key>.<name>`. */
  name?: string;
  reason: string;
  location?: SourceLocation;
}
