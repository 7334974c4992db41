import type { MemberInfo, TypeInfo } from "@ffi-gen/runtime/internal";
import type { FunctionModel } from "../../model/model.js";
import type { Probe } from "./kernels/probe.js";

/** What the child process reports. `metadata` is always the library's raw text, or "". */
export interface Listing {
  /** Everything in the process once all files are open, TVM-FFI's own entries too. */
  globals: ListedGlobal[];
  types: ListedType[];
  /** The `__tvm_ffi_*` functions of the last file. */
  symbols: ListedSymbol[];
  /** The set-up functions that were called and returned. */
  calledSetUps: string[];
  /** For each probe of the request, the messages of the errors that it provoked. */
  rejections: string[][];
}

export interface Added {
  /** The index of the file whose opening added it. Absent when it was there before all of them. */
  file?: number;
}

export interface ListedGlobal extends Added {
  name: string;
  metadata: string;
}

export interface ListedSymbol {
  name: string;
  metadata: string;
  doc: string;
}

export interface ListedType extends Added, TypeInfo {
  typeKey: string;
}

export type ListedMember = MemberInfo;

export interface ListingRequest {
  /** `isTvmFfi` marks `libtvm_ffi` itself, which the runtime opens. */
  files: { path: string; isTvmFfi: boolean }[];
  symbols: string[];
  /** Functions without parameters to call once the files are open, for what they register. */
  setUps: SetUp[];
  probes: Probe[];
}

export type SetUp = Pick<FunctionModel, "name" | "linkage">;

export type ChildMessage =
  | { kind: "opening"; path: string }
  | { kind: "calling"; name: string }
  | { kind: "failed"; message: string }
  | { kind: "listed"; listing: Listing };
