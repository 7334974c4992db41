import { resolve } from "node:path";
import type { Cursor, TranslationUnit } from "../clang/index.js";
import { isExport } from "./forms/exports.js";
import { isModuleLookup } from "./forms/modules.js";
import { isFunction, isLibraryCode, isNamespace, isRecord } from "./syntax/kinds.js";

/** The declarations of a unit that matter, found without entering any function's body. */
export interface Outline {
  /** What runs when the library loads: constructor functions, and variables with initializers. */
  loadTime: Cursor[];
  exports: Cursor[];
  moduleLookups: Cursor[];
  /** The functions that the main file defines. */
  functions: Cursor[];
}

const CONSTRUCTOR_ATTRIBUTES = new Set(["constructor", "__constructor__"]);

export function outlineOf(unit: TranslationUnit): Outline {
  const outline: Outline = { loadTime: [], exports: [], moduleLookups: [], functions: [] };
  const mainFile = resolve(unit.file);

  function visit(scope: Cursor, inMainFile?: boolean): void {
    for (const child of scope.children) {
      if (child.kind === "Namespace" && child.spelling === "std") continue;
      const opens = isNamespace(child);
      const isClass = isRecord(child) && !child.kind.startsWith("ClassTemplate");
      const isCode = isFunction(child) && child.kind !== "FunctionTemplate";
      if (!opens && !isClass && !isCode && child.kind !== "VarDecl") continue;
      // Of a class in a header, only a module's lookup is of use.
      if (inMainFile === false && child.spelling !== "GetFunction") continue;
      const own = inMainFile ?? child.expansionPosition?.file === mainFile;
      if (opens) {
        if (own || !isForeign(child)) visit(child);
      } else if (!child.isDefinition || (!own && isForeign(child))) continue;
      else if (isClass) visit(child, own);
      else if (!isCode) outline.loadTime.push(child);
      else {
        if (isExport(child)) outline.exports.push(child);
        else if (runsAtLoad(child)) outline.loadTime.push(child);
        else if (own) outline.functions.push(child);
        if (isModuleLookup(child)) outline.moduleLookups.push(child);
      }
    }
  }

  visit(unit.cursor);
  return outline;
}

function isForeign(declaration: Cursor): boolean {
  return declaration.isInSystemHeader || isLibraryCode(declaration);
}

/** libclang does not name this attribute, so its token has to. */
function runsAtLoad(definition: Cursor): boolean {
  if (!definition.hasAttributes || definition.resultType.kind !== "Void") return false;
  return definition.children
    .filter(({ kind }) => kind === "UnexposedAttr")
    .flatMap((attribute) => {
      const first = attribute.spelledToken;
      return first === "gnu" ? attribute.tokens().map(({ text }) => text) : [first];
    })
    .some((word = "") => CONSTRUCTOR_ATTRIBUTES.has(word));
}
