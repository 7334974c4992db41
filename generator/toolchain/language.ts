export type Language = "c" | "c++" | "cuda";

/** By its extension. `-x` overrides it. */
export function languageOf(file: string): Language {
  if (isCuda(file)) return "cuda";
  return file.endsWith(".c") ? "c" : "c++";
}

export function isCuda(file: string): boolean {
  return /\.cuh?$/i.test(file);
}
