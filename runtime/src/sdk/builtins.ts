// The addon's services that only SDKs use.
import { builtinBinder } from "../call/builtins.js";
import { any } from "../call/codecs/any.js";
import { reflected } from "../objects/codec.js";
import type { Module } from "../objects/module.js";

const bind = builtinBinder({ any, module: reflected("ffi.Module") });

export const sdkBuiltins = {
  interfaceChecksums: bind<(module: Module) => string | null>("interfaceChecksums"),
};
