// What generated SDKs import. Every SDK ever generated against it must keep running, so this
// entry point can grow but never change; a change needs a v2 beside it.
export { t } from "./sdk/descriptors.js";
export * from "./index.js";
export type { Library } from "./sdk/library.js";
export { moduleView } from "./objects/module-view.js";
export { enumeration, withMembers } from "./sdk/members.js";
export { defineSdk, type Sdk, type SdkOptions } from "./sdk/sdk.js";
export type { ModelOptions } from "./sdk/model.js";
