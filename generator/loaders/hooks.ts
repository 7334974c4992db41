// Node runs this on its loader thread.
import type { LoadHook } from "node:module";
import { fileURLToPath } from "node:url";
import { IMPORTABLE, importSourceFile } from "./source-file.js";

export const load: LoadHook = async (url, context, nextLoad) => {
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  if (!IMPORTABLE.test(file)) return nextLoad(url, context);
  const source = await importSourceFile(file, process.cwd(), {});
  return { format: "module", source, shortCircuit: true };
};
