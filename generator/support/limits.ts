import { inputError } from "../model/diagnostic.js";

const DEFAULTS = {
  FFI_GEN_MAX_SOURCE_MIB: 64,
  FFI_GEN_MAX_PARSE_SECONDS: 300,
  FFI_GEN_MAX_PARSE_MIB: 8192,
  FFI_GEN_MAX_CACHE_MIB: 2048,
};

export const MIB = 1 << 20;

/** A limit is named after the environment variable that moves it. */
export function limit(name: keyof typeof DEFAULTS): number {
  const text = process.env[name];
  if (!text) return DEFAULTS[name];
  if (Number(text) > 0) return Number(text);
  throw inputError({
    code: "bad-limit",
    message: `${name} is ${JSON.stringify(text)}, which is not a positive number`,
    remedy: `Correct it, or unset it for the default of ${DEFAULTS[name]}.`,
  });
}
