import type { Cursor } from "../../clang/index.js";
import type { UserMetadata } from "../../../../model/model.js";
import { tidyDocString } from "../doc-comment.js";
import { constantText } from "../syntax/constants.js";
import { subexpressions, trace, type Operand } from "../syntax/expressions.js";
import { constantInteger } from "../syntax/integers.js";
import { RecordView } from "../syntax/records.js";
import type { CallableFacts } from "../unit-facts.js";
import type { Site } from "./form.js";

/** What the trailing arguments of a registration say. */
export interface Extras {
  docString?: string;
  metadata?: UserMetadata;
  hasDefault?: boolean;
  keywordOnly?: boolean;
  init?: boolean;
  /** Set when some metadata is computed at run time. */
  losesMetadata?: boolean;
}

/** By class, in `tvm::ffi::reflection`; a subclass means the same. */
const TRAITS: Record<string, (value: Operand, extras: Extras) => Extras> = {
  DefaultValue: () => ({ hasDefault: true }),
  DefaultFactory: () => ({ hasDefault: true }),
  kw_only: (value) => ({ keywordOnly: readSwitch(value) }),
  init: (value) => ({ init: readSwitch(value) }),
  Metadata: readMetadata,
};

/** Reads the arguments from `first` on. */
export function readExtras(site: Site, first: number): Extras {
  const extras: Extras = {};
  for (const operand of site.operands.slice(first)) {
    const record = RecordView.of(operand.cursor.type);
    const text = record ? undefined : constantText(operand);
    if (text) extras.docString = tidyDocString(text);
    for (const [name, read] of Object.entries(TRAITS)) {
      if (record?.pathTo(`tvm::ffi::reflection::${name}`)) {
        Object.assign(extras, read(trace(operand), extras));
      }
    }
  }
  if (extras.losesMetadata) {
    site.types.warnings.push({
      severity: "warning",
      code: "run-time-metadata",
      message: "metadata that is computed at run time is left out of the model",
      location: site.location,
      subject: site.subject,
      remedy: "Write its keys and values as literals or constants.",
    });
  }
  return extras;
}

/** Adds the doc string and metadata that follow the callable, from argument `first` on. */
export function withExtras(callable: CallableFacts, site: Site, first: number): CallableFacts {
  const { docString, metadata } = readExtras(site, first);
  return { ...callable, docString, metadata };
}

function readSwitch({ cursor, scope }: Operand): boolean {
  const [value] = cursor.arguments;
  return !value || constantInteger({ cursor: value, scope }) !== 0n;
}

function readMetadata({ cursor, scope }: Operand, earlier: Extras): Extras {
  const pairs = cursor
    .descendants()
    .filter(isPairOrList)
    .map(subexpressions)
    .filter((parts) => parts.length === 2 && !parts.every(isPairOrList));
  const entries = pairs.flatMap((parts) => {
    const [key, value] = parts.map((part) => ({ cursor: part, scope }));
    const [name, constant] = [key && constantText(key), value && readScalar(value)];
    return name === undefined || constant === undefined ? [] : [[name, constant] as const];
  });
  const isWrittenOut = cursor.referenced?.kind === "CXXConstructor";
  return {
    metadata: { ...earlier.metadata, ...Object.fromEntries(entries) },
    losesMetadata: earlier.losesMetadata || !isWrittenOut || entries.length < pairs.length,
  };
}

function isPairOrList({ kind, type }: Cursor): boolean {
  return kind === "InitListExpr" || type.bare.declaration?.spelling === "pair";
}

function readScalar(operand: Operand): string | number | boolean | undefined {
  const { cursor, scope } = trace(operand);
  if (isAny(cursor)) {
    const [inner] = subexpressions(cursor);
    return inner && readScalar({ cursor: inner, scope });
  }
  const integer = constantInteger({ cursor, scope });
  if (integer === undefined) return constantText({ cursor, scope });
  return cursor.type.bare.kind === "Bool" ? integer !== 0n : Number(integer);
}

function isAny({ kind, type }: Cursor): boolean {
  return kind === "CallExpr" && type.bare.spelling === "tvm::ffi::Any";
}
