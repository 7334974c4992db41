// The one file behind every entry point, so that they share classes and state. Values and their
// codecs refer to each other; starting from the builtins evaluates each before its first use.
import { builtins } from "./builtins.js";
import { defineMember } from "./define-member.js";
import { isFunction } from "./guards.js";
import * as v1 from "./v1.js";

/** The build makes this `exports`. */
declare const BUNDLE_EXPORTS: object;

// Named one by one, which needs none of a bundler's helpers. The type keeps the list whole.
const exported: typeof v1 = {
  cuda: v1.cuda,
  defineSdk: v1.defineSdk,
  Dict: v1.Dict,
  enumeration: v1.enumeration,
  Event: v1.Event,
  FfiError: v1.FfiError,
  FfiObject: v1.FfiObject,
  getGlobalFunction: v1.getGlobalFunction,
  Graph: v1.Graph,
  List: v1.List,
  listGlobalFunctions: v1.listGlobalFunctions,
  liveNativeObjects: v1.liveNativeObjects,
  Module: v1.Module,
  moduleView: v1.moduleView,
  registerGlobalFunction: v1.registerGlobalFunction,
  removeGlobalFunction: v1.removeGlobalFunction,
  Scalar: v1.Scalar,
  Stream: v1.Stream,
  t: v1.t,
  Tensor: v1.Tensor,
  withMembers: v1.withMembers,
  withStream: v1.withStream,
};

Object.assign(BUNDLE_EXPORTS, exported, { builtins });

// Bundlers rename classes, and messages show their names.
for (const [name, value] of Object.entries(exported)) {
  if (isFunction(value)) defineMember(value, "name", name);
}
