import type { Diagnostic, SourceLocation } from "../../../model/diagnostic.js";
import type { Registration } from "./unit-facts.js";

const LEAVE_OUT = "or leave the name out with `exclude` in the config";

const PROBLEMS = {
  "unsupported-type": {
    severity: "error",
    remedy: `Use a type that TVM-FFI can convert, ${LEAVE_OUT}.`,
  },
  "type-too-large": { severity: "error", remedy: `Flatten the type, ${LEAVE_OUT}.` },
  "unsupported-callable": {
    severity: "error",
    remedy: `Register a function or lambda with one signature, ${LEAVE_OUT}.`,
  },
  "broken-registration": { severity: "error", remedy: "Fix the compiler's errors first." },
  "run-time-name": {
    severity: "warning",
    remedy: "Name it with a literal or a constant, or reach it with getGlobalFunction(name).",
  },
  "unknown-type-key": {
    severity: "warning",
    remedy:
      "Describe the class with ObjectDef earlier in the same file, or give it a literal `_type_key`.",
  },
  "mangled-symbol": { severity: "warning", remedy: 'Define it as extern "C", and not static.' },
  "hidden-symbol": { severity: "warning", remedy: "Declare it with TVM_FFI_DLL_EXPORT." },
  "c-api-registration": {
    severity: "warning",
    remedy:
      "Register it with GlobalDef or ObjectDef, or reach a function with getGlobalFunction(name).",
  },
  "template-initializer": {
    severity: "warning",
    remedy: "Register each instance from a TVM_FFI_STATIC_INIT_BLOCK.",
  },
  "unfollowed-template": {
    severity: "warning",
    remedy: "Call an instance of it, by name, from a TVM_FFI_STATIC_INIT_BLOCK in the same file.",
  },
  "run-time-lookup": {
    severity: "warning",
    remedy: 'Compare the name with `== "literal"`, or reach the function with getFunction(name).',
  },
  "hidden-member": {
    severity: "warning",
    remedy: "Describe the class with OverloadObjectDef, or rename the member.",
  },
  "not-registered-at-load": {
    severity: "warning",
    remedy:
      "Export that function, or call it from a TVM_FFI_STATIC_INIT_BLOCK in one of the sources given.",
  },
} as const;

/** Why one registration cannot be bound. It never stops the reading of the others. */
export class Unbindable extends Error {
  constructor(
    readonly code: keyof typeof PROBLEMS,
    reason: string,
  ) {
    super(reason);
  }

  toRegistration(name: string | undefined, location: SourceLocation | undefined): Registration {
    const { code, message } = this;
    return { kind: "unbound", name, location, problem: { ...PROBLEMS[code], code, message } };
  }
}

/** The quick parse instantiates no function templates, and this unit needs one's body. */
export class NeedsInstances extends Error {}

/** Gives `undefined` where `read` meets something that cannot be bound. */
export function ifBindable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unbindable) return undefined;
    throw error;
  }
}

/** Reports a registration in code that nothing calls. `code` names that code. */
export function notAtLoad(idle: Registration, code: string): Registration[] {
  // The report of a class covers its members.
  if (idle.kind !== "class" && idle.kind !== "function" && idle.kind !== "unbound") return [];
  const problem = new Unbindable(
    "not-registered-at-load",
    `it is registered only when ${code} runs`,
  );
  return [problem.toRegistration(idle.kind === "class" ? idle.typeKey : idle.name, idle.location)];
}

export function reportUnbound(unbound: Extract<Registration, { kind: "unbound" }>): Diagnostic {
  const { name, location, problem } = unbound;
  const message = `cannot bind ${name === undefined ? "a registration" : `"${name}"`}`;
  return { ...problem, message: `${message}: ${problem.message}`, location, subject: name };
}
