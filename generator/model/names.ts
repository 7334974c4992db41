// How C++ names become paths in an SDK.

/** Dots separate namespaces, unless that would leave an empty name. */
export function splitName(name: string): string[] {
  const segments = name.split(".");
  return segments.includes("") ? [name] : segments;
}

/** The parts of a qualified C++ name, without anonymous namespaces. */
export function splitCppName(name: string): string[] {
  const segments = name.split("::").filter((segment) => !/^(\(anonymous.*)?$/.test(segment));
  return segments.length > 0 ? segments : [name];
}

/** `rms_norm` becomes `rmsNorm`. Constants and outer underscores stay as they are. */
export function camelCase(name: string): string {
  if (!/[a-z]/.test(name)) return name;
  return name.replace(/(?<=[a-z\d])_+([a-z\d])/gi, (_, next: string) => next.toUpperCase());
}
