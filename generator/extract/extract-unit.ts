import { includeStreamUses } from "../analysis/unit-analysis.js";
import type { Cursor, TranslationUnit } from "../clang/index.js";
import { classifyErrors, errorsOf, holds } from "./errors/classify.js";
import { NeedsReparse } from "./faults.js";
import { isWrittenByMacro, readExport } from "./forms/exports.js";
import { REGISTERING_WORDS } from "./forms/index.js";
import { readModule } from "./forms/modules.js";
import { describeFunction } from "./function-facts.js";
import { outlineOf } from "./entry-points.js";
import { TypeResolver } from "./types/resolver.js";
import { TraitsIndex } from "./types/traits.js";
import type { UnitFacts } from "./unit-facts.js";
import { identify, Walker } from "./walker.js";

/** Reads what a parsed file registers and exports. Faults in it are diagnostics, not throws. */
export function extractUnit(
  unit: TranslationUnit,
  { lint = false }: { lint?: boolean } = {},
): UnitFacts {
  try {
    return readUnit(unit, lint);
  } catch (error) {
    if (!(error instanceof NeedsReparse)) throw error;
    const options = { ...unit.options, ...error.options, forSerialization: false };
    const fuller = unit.clang.parse(unit.file, unit.compilerArguments, options);
    try {
      return extractUnit(fuller, { lint });
    } finally {
      fuller.dispose();
    }
  }
}

function readUnit(unit: TranslationUnit, lint: boolean): UnitFacts {
  if (lint) includeStreamUses(unit);
  const outline = outlineOf(unit);
  const errors = errorsOf(unit);
  const types = new TypeResolver(new TraitsIndex(unit));
  const walker = new Walker(types);
  const mentionsRegistering = wordFinder(unit);

  const { registrations, calls } = walker.run(outline.loadTime);
  const registering = [...walker.entered.values(), ...outline.moduleLookups];
  for (const symbol of outline.exports) {
    const generated = isWrittenByMacro(symbol);
    if (generated) registering.push(symbol);
    const broken = generated && errors.some(({ position }) => holds(symbol, position));
    registrations.push(...readExport(types, symbol, broken));
  }
  registrations.push(...outline.moduleLookups.flatMap((lookup) => readModule(types, lookup)));

  const helpers: UnitFacts["helpers"] = {};
  const loaded = new Set(walker.entered.keys());
  for (const helper of outline.functions) {
    if (loaded.has(identify(helper)) || !(mentionsRegistering(helper) || looksLikeHook(helper)))
      continue;
    const effects = walker.run([helper]);
    if (effects.registrations.length > 0) registering.push(helper);
    if (effects.registrations.length + effects.calls.length > 0) {
      helpers[helper.usr] = { name: helper.spelling, ...effects };
    }
  }

  const [classes, enums] = [[...types.classes.found.values()], [...types.enums.values()]];
  const warnings = [...types.warnings];
  const registeringBodies = new Set(registering.map(({ body }) => body?.hash));
  const { diagnostics, findings } = classifyErrors(
    unit,
    errors,
    types,
    (body) => registeringBodies.has(body.hash) || mentionsRegistering(body),
  );
  const definitions = Object.fromEntries(
    outline.functions
      .filter((definition) => definition.hasExternalLinkage)
      .map((definition) => [definition.usr, describeFunction(definition)]),
  );
  diagnostics.push(...warnings);
  const facts = {
    file: unit.file,
    registrations,
    helpers,
    calls,
    definitions,
    classes,
    enums,
    diagnostics,
    findings,
  };
  // Fresh facts then equal cached ones: no `undefined` members, no shared objects.
  return JSON.parse(JSON.stringify(facts)) as UnitFacts;
}

/** `void Register()`: the shape of a function that an init block of another file calls. */
function looksLikeHook(definition: Cursor): boolean {
  if (!definition.hasExternalLinkage || definition.resultType.kind !== "Void") return false;
  const needsObject = definition.kind !== "FunctionDecl" && !definition.isStaticMethod;
  return !needsObject && definition.arguments.length === 0;
}

/**
 * Walking every body would cost more than the parse. The words only choose which bodies to look
 * into: what a call means is still decided by its declaration.
 */
function wordFinder(unit: TranslationUnit): (cursor: Cursor) => boolean {
  const texts = new Map<string, Buffer>();
  return ({ extent }) => {
    if (!extent) return false;
    let text = texts.get(extent.file);
    if (!text) texts.set(extent.file, (text = Buffer.from(unit.contents(extent.file) ?? [])));
    const part = text.subarray(extent.start, extent.end);
    return REGISTERING_WORDS.some((word) => part.includes(word));
  };
}
