import { includeStreamUses } from "../contracts/unit-analysis.js";
import type { Cursor, TranslationUnit } from "../clang/index.js";
import type { Matchers } from "../../../model/matcher.js";
import { findEntryPoints } from "./entry-points.js";
import { classifyErrors, errorsOf, holds } from "./errors/classify.js";
import { NeedsReparse } from "./unbindable.js";
import { isWrittenByMacro, readExport } from "./forms/exports.js";
import { readModule } from "./forms/modules.js";
import { describeFunction } from "./function-facts.js";
import { hintsAtRegistering, namesAForm } from "./hints.js";
import { returnsAtMostAStatus } from "./syntax/kinds.js";
import { reportTemplateMember } from "./templates.js";
import { TypeResolver } from "./types/resolver.js";
import { TraitsIndex } from "./types/traits.js";
import type { UnitFacts } from "./unit-facts.js";
import { identify, Walker } from "./walker.js";

export interface ExtractOptions {
  /** Also looks for hard-coded streams, which means reading every body. */
  lint?: boolean;
  matchers?: Matchers;
  /** The names of functions that other files define and that register something. */
  registrars?: string[];
}

/** Reads what a parsed file registers and exports. Errors in it are diagnostics, not throws. */
export function extractUnit(
  unit: TranslationUnit,
  { lint = false }: ExtractOptions = {},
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
  const entryPoints = findEntryPoints(unit);
  const errors = errorsOf(unit);
  const types = new TypeResolver(new TraitsIndex(unit));
  const walker = new Walker(types);

  const { registrations, calls } = walker.run(entryPoints.loadTime);
  registrations.push(...entryPoints.templateMembers.flatMap(reportTemplateMember));
  // The functions in whose bodies a compiler error could cost a binding.
  const registering = [...walker.entered.values(), ...entryPoints.moduleLookups];
  for (const symbol of entryPoints.exports) {
    const generated = isWrittenByMacro(symbol);
    if (generated) registering.push(symbol);
    const broken = generated && errors.some(({ position }) => holds(symbol, position));
    registrations.push(...readExport(types, symbol, broken));
  }
  registrations.push(...entryPoints.moduleLookups.flatMap((lookup) => readModule(types, lookup)));

  const helpers: UnitFacts["helpers"] = {};
  const uncalled = entryPoints.functions.filter((each) => !walker.entered.has(identify(each)));
  for (const helper of uncalled.filter((each) => namesAForm(each) || looksLikeHook(each))) {
    const effects = walker.run([helper]);
    if (effects.registrations.length > 0) registering.push(helper);
    if (effects.registrations.length + effects.calls.length > 0) {
      helpers[helper.usr] = { name: helper.spelling, ...effects };
    }
  }

  // Taken now, because explaining an ambiguous name resolves types that no registration has.
  const [classes, enums] = [[...types.classes.found.values()], [...types.enums]];
  const warnings = [...types.warnings];
  const registeringBodies = new Set(registering.map(({ body }) => body?.hash));
  const { diagnostics, findings } = classifyErrors(
    unit,
    errors,
    types,
    (body) => registeringBodies.has(body.hash) || namesAForm(body),
  );
  const definitions = Object.fromEntries(
    entryPoints.functions
      .filter((definition) => definition.hasExternalLinkage)
      .map((definition) => [definition.usr, describeFunction(definition)]),
  );
  const facts: UnitFacts = {
    file: unit.file,
    registrations,
    helpers,
    calls,
    definitions,
    classes,
    enums,
    diagnostics: [...diagnostics, ...warnings],
    findings,
  };
  // Fresh facts then equal cached ones: no `undefined` members, no shared objects.
  return JSON.parse(JSON.stringify(facts)) as UnitFacts;
}

/** `void Setup()` or `bool RegisterOps(Table&)`: what load-time code may call where we do not see it. */
function looksLikeHook(definition: Cursor): boolean {
  if (!returnsAtMostAStatus(definition)) return false;
  if (hintsAtRegistering(definition)) return true;
  const needsObject = definition.kind !== "FunctionDecl" && !definition.isStaticMethod;
  return definition.hasExternalLinkage && !needsObject && definition.arguments.length === 0;
}
