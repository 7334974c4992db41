import { throwOnErrors, type Diagnostic } from "../model/diagnostic.js";
import type { Model } from "../model/model.js";
import { bindingsSource } from "./bindings/bindings.js";
import { Declarations } from "./declarations/declarations.js";
import type { EmitOptions, TextFile } from "./options.js";
import { planSdk } from "./plan/plan.js";

export interface EmittedModule {
  /** An ES module that imports only the runtime, and names its libraries by absolute path. */
  code: string;
  /** A declaration file and its map, if one was asked for. */
  declarations: TextFile[];
  /** None is an error. */
  diagnostics: Diagnostic[];
}

/** The SDK as one module, for loaders. It is not type-checked, so no compiler has to be loaded. */
export function emitModule(
  model: Model,
  options: EmitOptions,
  declarationName?: string,
): EmittedModule {
  const { plan, diagnostics } = planSdk(model, options);
  throwOnErrors(diagnostics);
  const libraries = new Map(Object.entries(options.libraryFiles));
  return {
    code: bindingsSource(plan, { libraries }, { typed: false }),
    declarations: declarationName
      ? new Declarations(plan, options.outDirectory).mapped(declarationName)
      : [],
    diagnostics,
  };
}
