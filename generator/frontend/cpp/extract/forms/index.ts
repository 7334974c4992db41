import type { Cursor } from "../../clang/index.js";
import type { Form } from "./form.js";
import { GLOBAL_FORMS } from "./globals.js";
import { OBJECT_FORMS } from "./objects.js";

/** Every registering function, by its qualified name. */
const FORMS = new Map(Object.entries({ ...GLOBAL_FORMS, ...OBJECT_FORMS }));

/** The last part of each, which rules out most calls cheaply. */
const FORM_NAMES = new Set([...FORMS.keys()].map((name) => name.split("::").at(-1)));

export function formOf(callee: Cursor): Form | undefined {
  return FORM_NAMES.has(callee.spelling) ? FORMS.get(callee.qualifiedName) : undefined;
}
