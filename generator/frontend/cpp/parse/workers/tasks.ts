import type { UnitFacts } from "../../extract/unit-facts.js";
import type { TranslationUnitSpec } from "../../../../toolchain/plan.js";
import type { Layer } from "../layers/layer.js";
import type { SystemFolders } from "../includes/include-path.js";
import type { Snapshot } from "../../../../support/snapshot.js";

/** What a worker is told once, as its argument. */
export interface WorkerSettings extends SystemFolders {
  libclang: string;
  cacheDirectory: string;
  lint: boolean;
}

/** A precompiled header in the cache. */
export interface BuiltHeader {
  path: string;
  /** The file of `#include` lines that it was built from. */
  source: string;
  outline: string;
  /** Of the three files above. */
  own: Snapshot;
  /** The key of the snapshot of what it includes, which all its users share. */
  inputs: string;
}

export interface HeaderTask {
  kind: "header";
  key: string;
  arguments: string[];
  layer: Layer;
  below?: BuiltHeader;
}

/** The files, as far as they are known, that keep a layer from being precompiled. */
export interface Unfit {
  unfit: string[];
}

export interface UnitTask extends TranslationUnitSpec {
  kind: "unit";
  /** From the bottom up. */
  headers: BuiltHeader[];
}

export interface UnitReading {
  facts: UnitFacts;
  /** Of what it read outside its precompiled headers. */
  inputs: Snapshot;
  /** The keys of its precompiled headers' snapshots. */
  shared: string[];
  /** The files whose order kept it from standing on all the headers that it was given. */
  conflicting?: string[];
}

export type Task = HeaderTask | UnitTask;

export type Outcome<T extends Task> = T extends HeaderTask ? BuiltHeader | Unfit : UnitReading;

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
