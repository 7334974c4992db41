import { readFileSync } from "node:fs";
import type { TranslationUnit } from "../../clang/index.js";
import { mayUseNamespace } from "../../clang/outline.js";
import { extractUnit } from "../../extract/extract-unit.js";
import { hasErrors } from "../../../../model/diagnostic.js";
import { decodeText, utf16Order } from "../../../../support/text-file.js";
import { attempt } from "../../../../support/attempt.js";
import { findConflict } from "../order/conflict.js";
import { compareOrders, type Conflict, type Parsed } from "../order/replay.js";
import { log, type Parser } from "./parser.js";
import type { BuiltHeader, UnitReading, UnitTask } from "./tasks.js";

const KEPT_OUTLINES = 16;

/** Reads each source on as many of its precompiled headers as are shown to change nothing. */
export class UnitReader {
  readonly #outlines = new Map<string, Parsed>();

  constructor(
    readonly parser: Parser,
    readonly lint: boolean,
  ) {}

  read(task: UnitTask): UnitReading {
    const outcome = this.#try(task);
    if ("facts" in outcome) {
      this.parser.scanner.forget(task.file);
      return outcome;
    }
    const { files, reason } = outcome;
    log("%s: %s (%s)", task.file, reason, files.join(", "));
    const involved = task.headers.findIndex((header) =>
      files.some((file) => this.#outlineOf(header).outline.files[file]?.entries),
    );
    const headers = task.headers.slice(0, Math.max(involved, 0));
    return { ...this.read({ ...task, headers }), conflicting: files };
  }

  #try({ file, arguments: flags, headers }: UnitTask): UnitReading | Conflict {
    const layered = headers.length > 0;
    const options = { precompiledHeader: headers.at(-1)?.path, unsaved: asUtf8(file) };
    return this.parser.parse(file, flags, options, (unit, snapshot) => {
      const conflict = layered && this.#conflictOf(unit, headers);
      if (conflict) return conflict;
      const facts = extractUnit(unit, { lint: this.lint });
      // An error is always reported in the words of a plain parse.
      if (layered && hasErrors(facts.diagnostics)) return { files: [], reason: "it has errors" };
      const inputs = snapshot([...new Set([file, ...unit.includes()])]);
      return { facts, inputs, shared: headers.map((header) => header.inputs) };
    });
  }

  #conflictOf(unit: TranslationUnit, headers: BuiltHeader[]): Conflict | undefined {
    const { parser } = this;
    const layers = headers.map((header) => this.#outlineOf(header));
    const passages = compareOrders(layers, parser.outline(unit), parser.scanner, parser.isPlatform);
    if (!Array.isArray(passages)) return passages;
    return findConflict(passages, new Set(layers[0]?.outline.predefined), (file, offset) =>
      mayUseNamespace(unit, file, offset),
    );
  }

  #outlineOf({ outline }: BuiltHeader): Parsed {
    let parsed = this.#outlines.get(outline);
    if (!parsed) {
      if (this.#outlines.size === KEPT_OUTLINES) this.#outlines.clear();
      parsed = JSON.parse(readFileSync(outline, "utf8")) as Parsed;
      this.#outlines.set(outline, parsed);
    }
    return parsed;
  }
}

/** Clang reads no UTF-16, which some editors on Windows save. */
function asUtf8(file: string): Record<string, string> {
  const bytes = attempt(() => readFileSync(file));
  return bytes && utf16Order(bytes) ? { [file]: decodeText(bytes) } : {};
}
