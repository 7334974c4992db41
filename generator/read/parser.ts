import { readFileSync, writeFileSync } from "node:fs";
import { debuglog } from "node:util";
import type { Clang, ParseOptions, TranslationUnit } from "../clang/index.js";
import { mayUseNamespace, outlineUnit, type Outline } from "../clang/outline.js";
import { extractUnit } from "../extract/extract-unit.js";
import { decodeText, utf16Order } from "../toolchain/text-file.js";
import { attempt, Cache } from "./cache.js";
import { digest } from "./digest.js";
import { textOf } from "./header-plan.js";
import { findConflict } from "./hoisting.js";
import { IncludePath, isPlatformFile } from "./include-path.js";
import { compareOrders, type Conflict, type Parsed } from "./reading-order.js";
import { Scanner } from "./scan.js";
import { FileView, type Snapshot } from "./snapshot.js";
import type {
  BuiltHeader,
  HeaderTask,
  Unfit,
  UnitReading,
  UnitTask,
  WorkerSettings,
} from "./tasks.js";

const log = debuglog("ffi-gen");

/** A file's time may lag behind the clock by a tick of the kernel. */
const CLOCK_LAG_MS = 10;
const KEPT_OUTLINES = 16;

/** What a worker does with its tasks. */
export class Parser {
  readonly #cache: Cache;
  readonly #scanner = new Scanner(new FileView());
  readonly #outlines = new Map<string, Parsed>();
  #includePath: { key: string; path: IncludePath } | undefined;
  readonly #isPlatform = (file: string) => isPlatformFile(file, this.settings);

  constructor(
    readonly clang: Clang,
    readonly settings: WorkerSettings,
  ) {
    this.#cache = new Cache(settings.cacheDirectory);
  }

  buildHeader({ key, arguments: flags, layer, below }: HeaderTask): BuiltHeader | Unfit {
    const path = this.#cache.attachment(key, "pch");
    const source = this.#cache.attachment(key, "h");
    const outline = this.#cache.attachment(key, "outline");
    if (!write(source, textOf(layer))) return { unfit: [] };
    const options = { precompiledHeader: below?.path, forSerialization: true };
    return this.#parse(source, flags, options, (unit, snapshot) => {
      const parsed: Parsed = { main: source, outline: outlineUnit(unit, this.#isPlatform) };
      const obstacles = obstaclesIn(unit);
      if (obstacles.length > 0) {
        const unfit = withIncluders(
          obstacles.flatMap((file) => file ?? []),
          parsed.outline,
        );
        log("not precompiling %s", [...new Set(obstacles)].join(", "));
        return { unfit };
      }
      if (!unit.save(path) || !write(outline, JSON.stringify(parsed))) return { unfit: [] };
      const inputs = snapshot(unit.includes().filter((file) => file !== source));
      const own = new FileView().snapshot([path, source, outline], Infinity);
      const header = { path, source, outline, own, inputs: digest(inputs) };
      this.#cache.write(header.inputs, inputs);
      this.#cache.write(key, header);
      return header;
    });
  }

  /** Uses as many of the task's precompiled headers as are shown to change nothing. */
  readUnit(task: UnitTask): UnitReading {
    try {
      for (let headers = task.headers; ;) {
        const outcome = this.#readOn(headers, task);
        if ("facts" in outcome) return outcome;
        log("%s: %s (%s)", task.file, outcome.reason, outcome.files.join(", "));
        const involved = headers.findIndex((header) =>
          outcome.files.some((file) => this.#outline(header).outline.files[file]?.entries),
        );
        headers = headers.slice(0, Math.max(involved, 0));
      }
    } finally {
      this.#scanner.forget(task.file);
    }
  }

  #readOn(headers: BuiltHeader[], { file, arguments: flags }: UnitTask): UnitReading | Conflict {
    const options = { precompiledHeader: headers.at(-1)?.path, unsaved: asUtf8(file) };
    return this.#parse(file, flags, options, (unit, snapshot) => {
      const conflict = headers.length > 0 && this.#conflictOf(unit, headers);
      if (conflict) return conflict;
      const facts = extractUnit(unit, { lint: this.settings.lint });
      // An error is always reported in the words of a plain parse.
      if (headers.length > 0 && facts.diagnostics.some(({ severity }) => severity === "error")) {
        return { files: [], reason: "it has errors" };
      }
      const inputs = snapshot([...new Set([file, ...unit.includes()])]);
      return { facts, inputs, shared: headers.map((header) => header.inputs) };
    });
  }

  #conflictOf(unit: TranslationUnit, headers: BuiltHeader[]): Conflict | undefined {
    const source = { main: unit.file, outline: outlineUnit(unit, this.#isPlatform) };
    const layers = headers.map((header) => this.#outline(header));
    const passages = compareOrders(layers, source, this.#scanner, this.#isPlatform);
    if (!Array.isArray(passages)) return passages;
    return findConflict(passages, new Set(layers[0]?.outline.predefined), (file, offset) =>
      mayUseNamespace(unit, file, offset),
    );
  }

  #outline({ outline }: BuiltHeader): Parsed {
    let parsed = this.#outlines.get(outline);
    if (!parsed) {
      if (this.#outlines.size === KEPT_OUTLINES) this.#outlines.clear();
      parsed = JSON.parse(readFileSync(outline, "utf8")) as Parsed;
      this.#outlines.set(outline, parsed);
    }
    return parsed;
  }

  #parse<T>(
    file: string,
    flags: string[],
    options: ParseOptions,
    use: (unit: TranslationUnit, snapshot: (files: string[]) => Snapshot) => T,
  ): T {
    const key = flags.join("\0");
    if (this.#includePath?.key !== key) {
      this.#includePath = { key, path: new IncludePath(flags, this.settings, this.#scanner) };
    }
    const { path } = this.#includePath;
    const readAt = Date.now() - CLOCK_LAG_MS;
    const preprocessingRecord = Boolean(options.precompiledHeader ?? options.forSerialization);
    // A header whose time changed and whose text did not must not make clang refuse the layer.
    const byContent = preprocessingRecord ? ["-fpch-validate-input-files-content"] : [];
    const started = process.cpuUsage();
    const unit = this.clang.parse(file, [...flags, ...byContent], {
      ...options,
      preprocessingRecord,
    });
    const parsing = cpuMilliseconds(started);
    try {
      return use(unit, (files) => path.snapshot(files, readAt));
    } finally {
      unit.dispose();
      const manner = options.precompiledHeader ? "on a layer" : "plainly";
      log("%s: %d ms, %d of them to parse %s", file, cpuMilliseconds(started), parsing, manner);
    }
  }
}

/** The files with errors, and those that register: extraction does not look into a layer. */
function obstaclesIn(unit: TranslationUnit): (string | undefined)[] {
  const errors = unit.diagnostics().filter(({ severity }) => /error|fatal/.test(severity));
  if (errors.length > 0) return errors.map(({ position }) => position?.file);
  const { registrations, diagnostics, calls } = extractUnit(unit);
  return [...registrations, ...diagnostics]
    .map(({ location }) => location?.file)
    .concat(calls.map(() => undefined));
}

/** Adds the files that include them, under conditions too. */
function withIncluders(files: string[], outline: Outline): string[] {
  const found = new Set(files);
  for (const target of found) {
    for (const [file, { includes }] of Object.entries(outline.files)) {
      if (includes.some((include) => include.file === target)) found.add(file);
    }
  }
  return [...found];
}

function cpuMilliseconds(since: NodeJS.CpuUsage): number {
  const { user, system } = process.cpuUsage(since);
  return Math.round((user + system) / 1000);
}

function write(path: string, text: string): boolean {
  return attempt(() => (writeFileSync(path, text), true)) ?? false;
}

/** Clang reads no UTF-16, which some editors on Windows save. */
function asUtf8(file: string): Record<string, string> {
  const bytes = attempt(() => readFileSync(file));
  return bytes && utf16Order(bytes) ? { [file]: decodeText(bytes) } : {};
}
