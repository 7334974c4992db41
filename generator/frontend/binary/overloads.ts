import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findTvmFfi, TVM_FFI_HEADER } from "../../toolchain/tvm-ffi.js";
import type { Comparison } from "./pairing.js";

/** From 0.1.13 on, `OverloadObjectDef` records each overload. Before, it recorded the first. */
const FIRST_PATCH_TO_RECORD_OVERLOADS = 13;

/** That code is compiled into the library from the headers, so their release decides. */
function recordsOverloads(): boolean {
  const header = readFileSync(join(findTvmFfi().root, "include", TVM_FFI_HEADER), "utf8");
  const patch = /VERSION_MAJOR 0\s.*VERSION_MINOR 1\s.*define TVM_FFI_VERSION_PATCH (\d+)/s.exec(
    header,
  )?.[1];
  return patch === undefined || Number(patch) >= FIRST_PATCH_TO_RECORD_OVERLOADS;
}

/** On an older release, an overload that follows one which the library lists proves nothing. */
export function excuseLaterOverloads(members: Comparison[]): Comparison[] {
  const listed = new Set<string>();
  return members.map((member) => {
    const { kind, name, status } = member;
    if (kind === "field") return member;
    if (status !== "not-in-library") listed.add(name);
    else if (listed.has(name) && !recordsOverloads()) {
      const detail = "TVM-FFI before 0.1.13 records only the first overload";
      return { ...member, status: "unchecked", detail };
    }
    return member;
  });
}
