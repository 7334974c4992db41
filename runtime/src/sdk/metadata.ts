// The metadata that TVM-FFI records about a function, a field or a method. The generator reads it
// with this parser too.
import { isObject } from "../core/guards.js";

type UserMetadata = Record<string, string | number | boolean>;

/** One node of a `type_schema`. `args` is absent for a leaf, and for an untyped generic. */
export interface Schema {
  type: string;
  args?: Schema[];
  /** The length of a `std::array`. */
  length?: number;
}

export type Metadata =
  | { schema: Schema; user?: UserMetadata }
  /** `damaged` tells text that cannot be read from text that was never recorded. */
  | { schema?: undefined; problem: string; damaged: boolean };

export const MAX_SCHEMA_DEPTH = 64;

class SchemaError extends Error {}

/** Metadata is a JSON object whose `type_schema` is JSON again, inside a string. Never throws. */
export function parseMetadata(text: string): Metadata {
  const absent = { problem: "the library has no metadata for it", damaged: false };
  if (text === "") return absent;
  try {
    const metadata = parseJson(text);
    if (!isRecord(metadata)) throw new SchemaError("it is not a JSON object");
    const { type_schema: schemaText, ...rest } = metadata;
    if (schemaText === undefined) return absent;
    if (typeof schemaText !== "string") throw new SchemaError("type_schema is not a string");
    const user = Object.entries(rest).filter(isUserEntry);
    return {
      schema: readNode(parseJson(schemaText), 1),
      ...(user.length > 0 && { user: Object.fromEntries(user) }),
    };
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    return { problem: `its metadata cannot be read: ${error.message}`, damaged: true };
  }
}

function readNode(node: unknown, depth: number): Schema {
  if (depth > MAX_SCHEMA_DEPTH) {
    throw new SchemaError(`types nest deeper than the limit of ${MAX_SCHEMA_DEPTH}`);
  }
  if (!isRecord(node) || typeof node["type"] !== "string") {
    throw new SchemaError("a type has no name");
  }
  const { type } = node;
  const args = node["args"] ?? flattenNamed(node["named_args"]);
  if (args === undefined) {
    // Taking a later release's form for an untyped function would weaken it in silence.
    if (type === "ffi.Function" && Object.keys(node).length > 1) {
      throw new SchemaError("a function is described in an unknown form");
    }
    return { type };
  }
  if (!Array.isArray(args)) throw new SchemaError(`the arguments of ${type} are not a list`);
  const readAll = (nodes: unknown[]): Schema[] => nodes.map((each) => readNode(each, depth + 1));
  const [first, second] = args as unknown[];
  // Two STL adapters are irregular: [element, length] and [result, [parameters]].
  if (type === "std::array" && args.length === 2 && isLength(second)) {
    return { type, args: readAll([first]), length: second };
  }
  if (type === "std::function" && args.length === 2 && Array.isArray(second)) {
    return { type, args: readAll([first].concat(second)) };
  }
  return { type, args: readAll(args) };
}

/** Newer releases name a function's parts, where older ones list the result first. */
function flattenNamed(named: unknown): unknown[] | undefined {
  if (!isRecord(named)) return undefined;
  const { return: results, params } = named;
  const isWhole = Array.isArray(results) && results.length === 1 && Array.isArray(params);
  return isWhole ? (results as unknown[]).concat(params) : undefined;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new SchemaError("it is not valid JSON");
  }
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return isObject(value) && !Array.isArray(value);
}

function isLength(value: unknown): value is number {
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0;
}

function isUserEntry(entry: [string, unknown]): entry is [string, UserMetadata[string]] {
  return ["string", "number", "boolean"].includes(typeof entry[1]);
}
