import { readFunctionValue, readPackedCallable } from "../callable.js";
import type { CallableFacts } from "../unit-facts.js";
import { withExtras } from "./extras.js";
import type { Form, Site } from "./form.js";

function global(read: (site: Site) => CallableFacts): Form {
  return (site) => ({
    kind: "function",
    linkage: "global",
    name: site.name(),
    callable: read(site),
  });
}

const typed = global((site) => withExtras(site.callable(), site, 2));

const packed = global((site) => {
  const isValue = site.operand(1).cursor.type.bare.spelling === "tvm::ffi::Function";
  const callable = isValue
    ? readFunctionValue(site.types, site.operand(1))
    : readPackedCallable(site.operand(1), site.comment);
  return withExtras(callable, site, 2);
});

export const GLOBAL_FORMS: Record<string, Form> = {
  "reflection::GlobalDef::def": typed,
  "reflection::GlobalDef::def_method": typed,
  "reflection::GlobalDef::def_packed": packed,
  "Function::SetGlobal": global((site) => readFunctionValue(site.types, site.operand(1))),
};
