import { parseMetadata } from "@ffi-gen/runtime/internal";
import { CONSTRUCTOR_NAME, type FieldModel } from "../../model/model.js";
import type { ListedMember, ListedType } from "./listing.js";

/** `TVMFFIFieldFlagBitMask`. */
const FLAG = { writable: 1, hasDefault: 2, static: 4, initOff: 512, keywordOnly: 1024 };

export type FieldTraits = Pick<FieldModel, "writable" | "init" | "hasDefault">;

export function fieldTraits({ flags }: ListedMember): FieldTraits {
  const taken = flags & FLAG.keywordOnly ? "keyword" : "positional";
  return {
    writable: (flags & FLAG.writable) !== 0,
    init: flags & FLAG.initOff ? "none" : taken,
    hasDefault: (flags & FLAG.hasDefault) !== 0,
  };
}

export function isStatic({ flags }: ListedMember): boolean {
  return (flags & FLAG.static) !== 0;
}

/** TVM-FFI's own hooks, such as `__ffi_shallow_copy__`, which some releases add as methods. */
export function isHook(methodName: string): boolean {
  return /^__ffi_\w+__$/.test(methodName);
}

interface SplitMethods {
  methods: ListedMember[];
  constructors: ListedMember[];
  fieldConstructor: boolean;
}

export function splitMethods({ methods, hasInitAttribute }: ListedType): SplitMethods {
  const inits = methods.filter(({ name }) => name === CONSTRUCTOR_NAME);
  // Where a release lists the generated constructor as a method, it has no typed schema.
  const constructors = inits.filter(({ metadata }) => parseMetadata(metadata).schema?.args);
  return {
    methods: methods.filter(({ name }) => !isHook(name)),
    constructors,
    fieldConstructor: constructors.length === 0 && (hasInitAttribute || inits.length > 0),
  };
}
