import { startAnalysis, type AnalysisOptions } from "../contracts/unit-analysis.js";
import { ParseErrors } from "../contracts/parse-errors.js";
import type { ClangDiagnostic, Cursor, ParseOptions, TranslationUnit } from "../clang/index.js";
import { hasErrors } from "../../../model/diagnostic.js";
import { uniqueBy } from "../../../model/collections.js";
import { callGraphOf, functionId } from "./call-graph.js";
import { findEntryPoints } from "./entry-points.js";
import { bodiesWithErrors, classifyErrors, errorsOf, holds } from "./errors/classify.js";
import { NeedsInstances } from "./unbindable.js";
import { isWrittenByMacro, readExport } from "./forms/exports.js";
import { readModule } from "./forms/modules.js";
import { describeFunction } from "./function-facts.js";
import { withoutKernelBodies } from "./kernel-bodies.js";
import { spellsARegistration } from "./forms/names.js";
import { isPattern, isVariableTemplateInstance } from "./syntax/kinds.js";
import { reportTemplateMember, reportUnfollowedTemplates } from "./templates.js";
import { TypeResolver } from "./types/resolver.js";
import { TraitsIndex } from "./types/traits.js";
import type { Helper, UnitFacts } from "./unit-facts.js";
import { identify, Walker } from "./walker.js";

export type ExtractOptions = AnalysisOptions;

/**
 * Reads what a parsed file registers and exports. Errors in it are diagnostics, not throws.
 * `fromStart` parses the same text without a precompiled header.
 */
export function extractUnit(
  unit: TranslationUnit,
  options: ExtractOptions = {},
  fromStart: ParseOptions = unit.options,
): UnitFacts {
  const errors = new ParseErrors(errorsOf(unit), bodiesWithErrors(unit));
  const functions = startAnalysis(unit, errors, options);
  let facts: UnitFacts;
  try {
    facts = readUnit(unit, errorsOf(unit));
  } catch (error) {
    if (!(error instanceof NeedsInstances)) throw error;
    return withInstances(unit, fromStart, (fuller) => extractUnit(fuller, options));
  }
  const { diagnostics, findings } = facts;
  if (!functions.needsInstances || !unit.options.incomplete || hasErrors(diagnostics)) return facts;
  // Only contracts need this parse, so a kernel that clang cannot instantiate must cost no binding.
  const fuller = withInstances(unit, fromStart, (instantiated) => {
    // An instance that has an error gets no body, and leaves the other functions whole.
    startAnalysis(instantiated, errors, options);
    return readUnit(instantiated, []);
  });
  const kindsOf = ({ registrations }: UnitFacts): string =>
    registrations.map(({ kind }) => kind).join();
  return kindsOf(fuller) === kindsOf(facts) ? { ...fuller, diagnostics, findings } : facts;
}

function withInstances(
  unit: TranslationUnit,
  fromStart: ParseOptions,
  read: (unit: TranslationUnit) => UnitFacts,
): UnitFacts {
  const parse = withoutKernelBodies(unit, fromStart);
  const options = { ...parse, incomplete: false, forSerialization: false };
  const fuller = unit.clang.parse(unit.file, unit.compilerArguments, options);
  try {
    return read(fuller);
  } finally {
    fuller.dispose();
  }
}

function readUnit(unit: TranslationUnit, errors: ClangDiagnostic[]): UnitFacts {
  const entryPoints = findEntryPoints(unit);
  const types = new TypeResolver(new TraitsIndex(unit));
  const walker = new Walker(types);

  const { loadTime, exports, functions } = entryPoints;
  const reaches = [...loadTime, ...exports, ...functions].map((code) =>
    callGraphOf(unit).reach(code),
  );
  const instances = uniqueBy(
    reaches.flatMap(({ variables }) => variables),
    ({ usr }) => usr,
  );
  const { registrations, calls } = walker.run(
    [...loadTime, ...instances].flatMap(initializingCode),
  );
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

  const sites = uniqueBy(
    reaches.flatMap((reach) => reach.sites),
    identify,
  );
  const { helpers, entered } = readHelpers(unit, walker, [...functions, ...sites]);
  registering.push(...entered);
  const patterns = [...entryPoints.templates, ...sites.filter(isPattern)];
  registrations.push(...reportUnfollowedTemplates(patterns, [...walker.entered.values()]));

  // Taken now, because explaining an ambiguous name resolves types that no registration has.
  const [classes, enums] = [[...types.classes.found.values()], [...types.enums]];
  const warnings = [...types.warnings];
  const registeringBodies = new Set(registering.map(({ body }) => body?.hash));
  const { diagnostics, findings } = classifyErrors(
    unit,
    errors,
    types,
    (body) => registeringBodies.has(body.hash) || spellsARegistration(body),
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

/** libclang lists no children of a variable template's instance. */
function initializingCode(declaration: Cursor): Cursor[] {
  if (!isVariableTemplateInstance(declaration)) return [declaration];
  const { initializer, unit } = declaration;
  if (!initializer && unit.options.incomplete) throw new NeedsInstances();
  return initializer ? [initializer] : [];
}

/** Reads what each function would register if it were called. `entered` are those that may. */
function readHelpers(
  unit: TranslationUnit,
  walker: Walker,
  functions: Cursor[],
): { helpers: Helper[]; entered: Cursor[] } {
  const graph = callGraphOf(unit);
  const atLoad = new Set(walker.entered.keys());
  const helpers: Helper[] = [];
  const entered: Cursor[] = [];
  const seen = new Set<string>();
  // Running one function may register more functions.
  const unseen = (): Cursor[] =>
    [...functions, ...graph.exposed]
      .flatMap((each) => each.definition ?? (each.template ? each : []))
      .filter((each) => !seen.has(identify(each)) && seen.add(identify(each)))
      .filter((each) => !isPattern(each));
  for (let pending = unseen(); pending.length > 0; pending = unseen()) {
    for (const definition of pending) {
      const { registers, calls } = graph.reach(definition);
      if (registers && definition.template && !definition.body && unit.options.incomplete) {
        throw new NeedsInstances();
      }
      if (registers) entered.push(definition);
      const effects = registers ? walker.run([definition]) : { registrations: [], calls };
      if (effects.registrations.length + effects.calls.length === 0) continue;
      const isReported = !atLoad.has(identify(definition));
      helpers.push({
        id: functionId(definition),
        name: definition.spelling,
        isReported,
        ...effects,
      });
    }
  }
  return { helpers, entered };
}
