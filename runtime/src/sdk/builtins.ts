// The addon's services that only SDKs use.
import { builtinBinder } from "../call/builtins.js";
import type { Signature } from "../call/codec.js";
import { any } from "../call/codecs/any.js";
import { array } from "../call/codecs/containers.js";
import { string } from "../call/codecs/text.js";
import type { Handle } from "../core/handle.js";
import { reflected } from "../objects/codec.js";
import type { Module } from "../objects/module.js";

type Align = (fn: Handle, alignment: number, subjects: string[]) => Handle;

const bind = builtinBinder({ any, module: reflected("ffi.Module"), strings: array(string) });

export const sdkBuiltins = {
  interfaceChecksums: bind<(module: Module) => string | null>("interfaceChecksums"),
  alignedKernel: bind<Align>("alignedKernel"),
  alignedMethod: bind<Align>("alignedMethod"),
  createLock: bind<() => Handle>("createLock"),
  modelMethod: bind<(fn: Handle, lock: Handle) => Handle>("modelMethod"),
};

/** How an error about each argument starts. */
export function subjectsOf(label: string, { parameters }: Signature): string[] {
  return parameters.map(({ name }) => `${label}: parameter ${name}`);
}
