import { stringLiteral } from "./escape.js";

function words(text: string): ReadonlySet<string> {
  return new Set(text.trim().split(/\s+/));
}

const RESERVED = words(`
  arguments await break case catch class const continue debugger default delete do else enum eval
  export extends false finally for function if implements import in instanceof interface let new
  null package private protected public return static super switch this throw true try typeof var
  void while with yield undefined globalThis __proto__`);

/** Words that mean something else where a type is expected. */
const TYPE_WORDS = words(`
  abstract any asserts async bigint boolean infer intrinsic is keyof never number object readonly
  string symbol unique unknown`);

/** Whether `name` may follow a dot. */
function isIdentifier(name: string): boolean {
  const outsideBasicPlane = /[\ud800-\udfff]/.test(name);
  return !outsideBasicPlane && /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name);
}

/** Whether a variable, function or parameter may be called `name`. */
export function isValueName(name: string): boolean {
  return isIdentifier(name) && !RESERVED.has(name);
}

/** Whether a reference to a type may start with `name`. */
export function isTypeName(name: string): boolean {
  return isValueName(name) && !TYPE_WORDS.has(name);
}

/** `name`, with as many underscores after it as make it free. */
export function freeName(name: string, isTaken: (name: string) => boolean): string {
  let candidate = name;
  while (isTaken(candidate)) candidate += "_";
  return candidate;
}

/** A free name for a value that resembles `text`. */
export function valueName(text: string, isTaken: (name: string) => boolean): string {
  const base = isIdentifier(text) ? text : text.replace(/\W/g, "_").replace(/^(?=\d|$)/, "_");
  return freeName(base, (name) => !isValueName(name) || isTaken(name));
}

/** Distinct identifiers for a parameter list. A usable C++ name is never changed. */
export function parameterNames(names: (string | undefined)[]): string[] {
  const taken = new Set(names);
  return names.map((name, index) => {
    if (name && isValueName(name) && names.indexOf(name) === index) return name;
    const chosen = valueName(name || `arg${index}`, (candidate) => taken.has(candidate));
    taken.add(chosen);
    return chosen;
  });
}

/** The name of a member in a declaration, or of an export. */
export function memberName(name: string): string {
  return isIdentifier(name) ? name : stringLiteral(name);
}

/** A key in an object literal, where a plain `__proto__` would set the prototype. */
export function literalKey(name: string): string {
  return name === "__proto__" ? `[${stringLiteral(name)}]` : memberName(name);
}

/** The expression that reaches `path` from an SDK imported as `sdk`. */
export function accessPath(path: string[]): string {
  const steps = path.map((name) => (isIdentifier(name) ? `.${name}` : `[${stringLiteral(name)}]`));
  return isValueName(path[0] ?? "") ? steps.join("").slice(1) : `sdk${steps.join("")}`;
}

/** `key_cache` becomes `KeyCache`. The result can start the name of a type. */
export function pascalCase(text: string): string {
  const words = text.split(/[^A-Za-z\d]+/);
  const joined = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
  return joined.replace(/^(?=\d|$)/, "_");
}
