import { readFunctionValue, readPackedCallable } from "../callable.js";
import { Unbindable } from "../unbindable.js";
import type { CallableFacts } from "../unit-facts.js";
import { withExtras } from "./extras.js";
import type { Form, Site } from "./form.js";
import { C_API_FUNCTIONS } from "./names.js";

function global(read: (site: Site) => CallableFacts): Form {
  return (site) => ({
    kind: "function",
    linkage: "global",
    name: site.name(),
    callable: read(site),
  });
}

const typed = global((site) => withExtras(site.callable(), site, 2));

const packed = global((site) =>
  withExtras(readPackedCallable(site.operand(1), site.comment), site, 2),
);

const throughCApi: Form = () => {
  throw new Unbindable("c-api-registration", "it goes through the C API, which has no types");
};

export const GLOBAL_FORMS: Record<string, Form> = {
  "tvm::ffi::reflection::GlobalDef::def": typed,
  "tvm::ffi::reflection::GlobalDef::def_method": typed,
  "tvm::ffi::reflection::GlobalDef::def_packed": packed,
  "tvm::ffi::Function::SetGlobal": global((site) => readFunctionValue(site.types, site.operand(1))),
  ...Object.fromEntries(C_API_FUNCTIONS.map((name) => [name, throughCApi])),
};
