import { InputError } from "../model/diagnostic.js";
import type { Model } from "../model/model.js";
import type { EmitOptions, EmitResult } from "./options.js";

export type { EmitOptions } from "./options.js";

/** The files of the SDK for `model`, type-checked. Nothing is written. */
export async function emitSdk(model: Model, options: EmitOptions): Promise<EmitResult> {
  const { buildSdk } = await import("./sdk.js");
  try {
    return buildSdk(model, options);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { files: [], diagnostics: error.diagnostics };
  }
}
