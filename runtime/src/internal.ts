// For ffi-gen's own commands; it may change in any release. Searching loads no addon.
import type * as Reflection from "./reflection.js";

export { searchTvmFfi, type TvmFfiSearch } from "./locate.js";
export type { DriverProbe, MemberInfo, TypeInfo } from "./reflection.js";

function load(): typeof Reflection {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- the bundle, loaded on demand
  return (require("./bundle.js") as { reflection: typeof Reflection }).reflection;
}

export const listTypeKeys: typeof Reflection.listTypeKeys = () => load().listTypeKeys();
export const describeType: typeof Reflection.describeType = (typeKey) =>
  load().describeType(typeKey);
export const probeCudaDriver: typeof Reflection.probeCudaDriver = () => load().probeCudaDriver();
