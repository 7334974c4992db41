import type { ExtractOptions } from "../../extract/extract-unit.js";
import type { UnitFacts } from "../../extract/unit-facts.js";
import type { TranslationUnitSpec } from "../../../../toolchain/plan.js";
import type { Snapshot } from "../../../../support/snapshot.js";
import type { Prefix } from "../leading-includes.js";

/** What a worker is told once, as its argument. */
export interface WorkerSettings {
  libclang: string;
  cacheDirectory: string;
  extract: ExtractOptions;
}

/** A precompiled header in the cache. */
export interface BuiltHeader {
  path: string;
  prefix: Prefix;
  /** What it includes. */
  files: string[];
  /** A digest of the edits that were made to those files for the real compiler. */
  edits: string;
  /** Of the precompiled file, and of the times of `files`: clang rejects it once one is touched. */
  own: Snapshot;
  /** The key of the snapshot of what it includes, which all its users share. */
  inputs: string;
}

export interface HeaderTask {
  kind: "header";
  key: string;
  /** One of the sources that start with the prefix. */
  unit: TranslationUnitSpec;
  prefix: Prefix;
}

export interface UnitTask {
  kind: "unit";
  unit: TranslationUnitSpec;
  header?: BuiltHeader;
}

export interface ParsedUnit {
  facts: UnitFacts;
  /** Of what it read outside its precompiled header. */
  inputs: Snapshot;
  /** The key of its precompiled header's snapshot, if it used one. */
  headerInputs?: string;
}

export type Task = HeaderTask | UnitTask;

/** A header that has errors, or that cannot be written, gives null. */
export type Outcome<T extends Task> = T extends HeaderTask ? BuiltHeader | null : ParsedUnit;

export interface Failure {
  failure:
    | "unusable-libclang"
    | "refused-flags"
    | "parser-crash"
    | "parse-time-limit"
    | "parse-memory-limit";
  detail: string;
}

export type Reply = { outcome: Outcome<Task>; memory: number } | Failure;
