import { resolve } from "node:path";
import type { Cursor, TranslationUnit } from "../clang/index.js";
import { isExport } from "./forms/exports.js";
import { isModuleLookup } from "./forms/module-lookup.js";
import { isForeign } from "./syntax/foreign-code.js";
import {
  hasAttribute,
  isFunction,
  isInTemplate,
  isLibraryCode,
  isNamespace,
  isPattern,
  isRecord,
  isVariableTemplateInstance,
} from "./syntax/kinds.js";

/** The declarations of a unit at which reading starts, found without entering any body. */
export interface EntryPoints {
  /** What runs when the library loads: constructor functions, and variables with initializers. */
  loadTime: Cursor[];
  /** Static members of class templates. Their instances run at load too, but libclang lists none. */
  templateMembers: Cursor[];
  exports: Cursor[];
  moduleLookups: Cursor[];
  /** The main file's function templates, and the methods of its class templates. */
  templates: Cursor[];
  /** The other functions that the main file defines, and those in headers that are not inline. */
  functions: Cursor[];
}

export function findEntryPoints(unit: TranslationUnit): EntryPoints {
  const found: EntryPoints = {
    loadTime: [],
    templateMembers: [],
    templates: [],
    exports: [],
    moduleLookups: [],
    functions: [],
  };
  const mainFile = resolve(unit.file);

  function visitNamespace(namespace: Cursor): void {
    for (const child of namespace.children) {
      if (child.kind === "Namespace" && child.spelling === "std") continue;
      const opens = isNamespace(child) && !child.hasGlobalStorage;
      if (!opens && !(canHoldCode(child) && child.isDefinition)) continue;
      const file = child.expansionPosition?.file;
      if (file === undefined) continue;
      if (file !== mainFile && (isForeign(child) || isLibraryCode(child))) continue;
      if (opens) visitNamespace(child);
      else visitDefinition(child, file === mainFile);
    }
  }

  function visitDefinition(definition: Cursor, inMainFile: boolean): void {
    if (isRecord(definition)) {
      for (const member of definition.children.filter(canHoldCode)) {
        const matters =
          inMainFile ||
          !isFunction(member) ||
          member.spelling === "GetFunction" ||
          hasAttribute(member, "constructor");
        if (matters && member.isDefinition) visitDefinition(member, inMainFile);
      }
    } else if (!isFunction(definition)) {
      (isInTemplate(definition) ? found.templateMembers : found.loadTime).push(definition);
    } else if (isPattern(definition)) {
      if (inMainFile) found.templates.push(definition);
    } else {
      if (isExport(definition)) found.exports.push(definition);
      else if (hasAttribute(definition, "constructor")) found.loadTime.push(definition);
      else if (inMainFile || !definition.isInlineFunction) found.functions.push(definition);
      if (isModuleLookup(definition)) found.moduleLookups.push(definition);
    }
  }

  visitNamespace(unit.cursor);
  return found;
}

function canHoldCode(declaration: Cursor): boolean {
  const isVariable = declaration.kind === "VarDecl" || isVariableTemplateInstance(declaration);
  return isVariable || isFunction(declaration) || isRecord(declaration);
}
