import { readFileSync } from "node:fs";
import { collectAssets } from "./assets.js";

/** The part of webpack's loader API that is used here. */
export interface LoaderContext {
  resourcePath: string;
  rootContext: string;
  addDependency(file: string): void;
  emitFile(name: string, content: Buffer): void;
  emitWarning(warning: Error): void;
}

export default function emitNativeFiles(this: LoaderContext, code: string): string {
  const module = collectAssets(code, this.resourcePath);
  if (!module) return code;
  for (const warning of module.warnings) this.emitWarning(new Error(warning));
  for (const { name, source } of module.assets) {
    this.addDependency(source);
    this.emitFile(name, readFileSync(source));
  }
  return module.code;
}
