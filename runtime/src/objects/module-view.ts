// A module's functions with the types that an SDK knows for its kind.
import type { Codec } from "../call/codec.js";
import { asyncForm } from "../call/invoke-async.js";
import { defineMember } from "../core/define-member.js";
import { checking, rejectValue } from "../core/errors.js";
import { reflected } from "./codec.js";
import type { MethodDescription } from "./description.js";
import { functionOfModule, Module } from "./module.js";
import type { Argument, NativeFunction } from "./values.js";

type MakeView<V> = (module: Module) => V;

/** The functions that each view has looked up so far. */
const functionsInUse = new WeakMap<object, Map<string, NativeFunction>>();

/** Gives a function that types the functions of a module. */
export function moduleView<V = object>(
  kind: string,
  describe: () => readonly MethodDescription[],
): MakeView<V> {
  return (module) => {
    checking(
      kind,
      "parameter module",
      () => module instanceof Module || rejectValue("a Module", module),
    );
    const view = {};
    const async: Record<string, unknown> = Object.create(null) as Record<string, unknown>;
    const text = (): string => `A view of ${String(module)}`;
    // First, so that a function of one of these names wins.
    for (const [name, value] of Object.entries({ async, toString: text, toJSON: text })) {
      defineMember(view, name, value);
    }
    const functions = new Map<string, NativeFunction>();
    for (const { name, as, signature } of describe()) {
      const get = (): NativeFunction => {
        const found = functions.get(as) ?? functionOfModule(module, name, signature, { kind });
        functions.set(as, found);
        return found;
      };
      Object.defineProperty(view, as, { enumerable: true, get });
      async[as] = asyncForm((_self, args) => get().async(...(args as Argument[])));
    }
    functionsInUse.set(view, functions);
    return view as V;
  };
}

/** Gives a Module the functions of its view, except those that its own members hide. */
function withView(module: Module, view: object): Module {
  const add = (name: string): unknown =>
    Object.defineProperty(module, name, { get: (): unknown => Reflect.get(view, name) });
  add("async");
  for (const name of Object.keys(view)) if (!(name in module)) add(name);
  // Each function keeps the native module alive.
  const dispose = (): void => {
    functionsInUse.get(view)?.forEach((each) => each.dispose());
    Module.prototype.dispose.call(module);
  };
  defineMember(module, "dispose", dispose);
  defineMember(module, Symbol.dispose, dispose);
  return module;
}

/** A module that is known to be of one kind. `findView` gives what `moduleView` returned for it. */
export function moduleOf(findView: () => MakeView<object>): Codec {
  const plain = reflected("ffi.Module");
  return {
    ...plain,
    read(cell, registry) {
      const module = plain.read(cell, registry) as Module;
      return withView(module, findView()(module));
    },
    inlineRead: undefined,
  };
}
