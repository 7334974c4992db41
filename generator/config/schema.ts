import * as v from "valibot";
import { MATCHER_ROLES, SYMBOL_ROLES } from "../model/matcher.js";
import { didYouMean } from "../support/suggestion.js";

export interface ConfigError {
  path: (string | number)[];
  message: string;
  remedy?: string;
}

type Schema = v.GenericSchema;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const anObject = v.custom<Record<string, unknown>>(isObject, "an object");
/** What an unknown key gets in place of a schema, with the keys that its object does know. */
const keysBeside = new Map<unknown, string[]>();

function settings(optional: Record<string, Schema>, required: Record<string, Schema> = {}): Schema {
  const entries = Object.entries(optional).map(([key, schema]) => [key, v.optional(schema)]);
  const all = { ...Object.fromEntries(entries), ...required } as Record<string, Schema>;
  const unknownKey = (): boolean => false;
  keysBeside.set(unknownKey, Object.keys(all));
  return v.pipe(anObject, v.objectWithRest(all, v.pipe(v.unknown(), v.check(unknownKey))));
}

/** valibot's own record skips keys such as `constructor`, which C++ may well register. */
function record(value: Schema): Schema {
  const entries = v.transform((input: Record<string, unknown>) => new Map(Object.entries(input)));
  return v.pipe(anObject, entries, v.map(v.string(), value));
}

function textOr(other: Schema, asText: Schema = text): Schema {
  return v.lazy((input) => (typeof input === "string" ? asText : other));
}

function matching(pattern: RegExp, wanted: string): Schema {
  return v.pipe(v.string(wanted), v.regex(pattern, wanted));
}

function oneOf(...options: string[]): Schema {
  return v.picklist(options, options.map((option) => `"${option}"`).join(" or "));
}

function wholeNumber(least: number, wanted: string): Schema {
  return v.custom((value) => Number.isInteger(value) && Number(value) >= least, wanted);
}

function someOf(item: Schema): Schema {
  return v.pipe(v.array(item, "a list"), v.minLength(1, "a list with at least one entry"));
}

// Bytes that are not UTF-8 are read as U+FFFD, which does no harm in a comment.
const text = v.pipe(
  v.string("a string that is not empty"),
  v.regex(/^[^\0]+$/, "a string that is not empty"),
  v.excludes("\uFFFD", "UTF-8 text (save the config as UTF-8)"),
);
const texts = v.array(text, "a list of strings");
const flag = v.boolean("true or false");
const packageName = matching(
  /^(?=.{1,214}$)(@[a-z0-9~-][a-z0-9._~-]*\/)?[a-z0-9~-][a-z0-9._~-]*$/,
  "an npm package name, in lower case",
);

const onlyTrue = v.literal(true, "true, or left out");
const json: Schema = v.lazy((input) => {
  if (Array.isArray(input)) return v.array(json);
  if (isObject(input)) return record(json);
  return v.union([v.string(), v.pipe(v.number(), v.finite()), v.boolean(), v.null()], "JSON");
});

const matcher = settings(
  {
    contiguous: onlyTrue,
    dtypes: record(text),
    symbols: settings({}, { classes: someOf(text), methods: record(oneOf(...SYMBOL_ROLES)) }),
  },
  { methods: record(oneOf(...MATCHER_ROLES)) },
);

const library = {
  sources: textOr(texts),
  lib: textOr(texts),
  includeDirectories: texts,
  defines: texts,
  flags: texts,
  compileCommands: text,
  precompiledHeader: text,
  matchers: record(matcher),
  build: settings({ hostFlags: texts, nvccFlags: texts, linkFlags: texts }),
  instances: settings({}, { file: text, includes: someOf(text), exports: record(text) }),
};

const contract = settings({
  dtypes: someOf(text),
  ranks: someOf(wholeNumber(0, "a rank from 0 up")),
  devices: someOf(text),
  contiguous: onlyTrue,
  shape: v.array(textOr(wholeNumber(0, "an extent from 0 up, or a name")), "a list"),
  sameDTypeAs: text,
  sameDeviceAs: text,
  sameRankAs: text,
});

const signature = settings({ parameters: record(text), result: text });

const configKeys = {
  ...library,
  out: text,
  libraries: record(settings(library)),
  include: texts,
  exclude: texts,
  threadSafe: texts,
  renames: record(text),
  naming: oneOf("preserve", "camel"),
  int64: oneOf("bigint", "number"),
  modules: record(record(signature)),
  types: record(textOr(signature)),
  contracts: record(record(contract)),
  package: textOr(
    settings(
      {
        version: matching(/^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/, 'a version such as "1.0.0"'),
        license: text,
        fields: record(json),
        bundleLibraries: flag,
        bundleTvmFfi: flag,
      },
      { name: packageName },
    ),
    packageName,
  ),
};

const runKeys = {
  cwd: text,
  configFile: textOr(v.literal(false, "a path, or false")),
  check: flag,
  cache: flag,
  debug: flag,
  sanitize: flag,
  verify: flag,
  jobs: wholeNumber(1, "a whole number from 1 up"),
  onProgress: v.function("a function"),
};

const SCHEMAS = { config: settings(configKeys), options: settings({ ...configKeys, ...runKeys }) };

/** Everything that keeps `input` from being a `Config`, or the options of `generate()`. */
export function findErrors(input: unknown, kind: keyof typeof SCHEMAS): ConfigError[] {
  const errors = (v.safeParse(SCHEMAS[kind], input).issues ?? []).map(describe);
  if (isObject(input) && input["libraries"] !== undefined) {
    for (const key of ["sources", "lib", "instances"].filter((key) => input[key] !== undefined)) {
      const message = `"${key}" cannot stand beside "libraries"`;
      errors.push({ path: [key], message, remedy: "Move it into the library that it belongs to." });
    }
  }
  return errors;
}

function describe(issue: v.BaseIssue<unknown>): ConfigError {
  const path = (issue.path ?? []).map(({ key }) => (typeof key === "number" ? key : String(key)));
  const name = path.length > 0 ? `"${path.join(".")}"` : "the config";
  const known = keysBeside.get(issue.requirement);
  if (known) {
    const remedy = didYouMean(String(path.at(-1)), known) ?? `Known here: ${known.join(", ")}.`;
    return { path, message: `unknown config key ${name}`, remedy };
  }
  if (issue.type === "object_with_rest") return { path, message: `${name} is missing` };
  const received = Array.isArray(issue.input) ? "a list" : issue.received;
  const got = issue.type === "min_length" ? "" : `, not ${received}`;
  return { path, message: `${name} must be ${issue.message}${got}` };
}
