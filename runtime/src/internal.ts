// For ffi-gen's own commands; it may change in any release. Importing it loads no addon.
import type * as Runtime from "./runtime.js";
import type { Driver, TypeInfo } from "./sdk/reflection.js";

export { DEVICE_TYPES, type DTypeFields, parseDType, SCALAR_DTYPES } from "./core/dlpack.js";
export { BUNDLE_FOLDER, locateSdkFile } from "./core/load-paths.js";
export { searchTvmFfi, type TvmFfiSearch } from "./core/locate.js";
export { MAX_SCHEMA_DEPTH, parseMetadata, type Schema } from "./sdk/metadata.js";
export type { MemberInfo, TypeInfo } from "./sdk/reflection.js";

export type DriverProbe = ({ available: true } & Driver) | { available: false; reason: string };

function reflection(): typeof Runtime.reflection {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- it loads the addon, so on demand
  return (require("./runtime.js") as typeof Runtime).reflection;
}

export function listTypeKeys(): string[] {
  return reflection().listTypeKeys();
}

export function describeType(typeKey: string): TypeInfo {
  return reflection().describeType(typeKey);
}

export function probeCudaDriver(): DriverProbe {
  try {
    return { available: true, ...reflection().describeCudaDriver() };
  } catch (error) {
    return { available: false, reason: error instanceof Error ? error.message : String(error) };
  }
}
