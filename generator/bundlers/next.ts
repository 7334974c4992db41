import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { SDK_MODULES } from "./sdk-module.js";

interface WebpackConfig {
  module: { rules: unknown[] };
}

/** The settings of Next that are changed here. */
interface NextConfig {
  serverExternalPackages?: string[];
  turbopack?: { rules?: Record<string, unknown> };
  webpack?: ((config: WebpackConfig, context: unknown) => WebpackConfig) | null;
}

/** Adds to a Next config what SDKs need, under Turbopack or webpack, standalone output included. */
export function withFfiGen<Config extends object>(config: Config): Config {
  if (typeof config === "function") {
    const compute = config as (...args: unknown[]) => object | Promise<object>;
    return (async (...args: unknown[]) => withFfiGen(await compute(...args))) as Config;
  }
  const { serverExternalPackages = [], turbopack, webpack } = config as NextConfig;
  const loader = fileURLToPath(new URL("next-loader.js", import.meta.url));
  const loaders = [{ loader, options: { require: "require" } }];
  const rules = Object.fromEntries(SDK_MODULES.map((name) => [name, { loaders }]));
  const changes: NextConfig = {
    // Next would otherwise give each layer of the app a runtime of its own.
    serverExternalPackages: [...serverExternalPackages, "@ffi-gen/runtime"],
    turbopack: { ...turbopack, rules: { ...rules, ...turbopack?.rules } },
    webpack(settings, context) {
      const test = (file: string): boolean => SDK_MODULES.includes(basename(file));
      const options = { require: "__non_webpack_require__" };
      settings.module.rules.push({ test, enforce: "pre", loader, options });
      return webpack ? webpack(settings, context) : settings;
    },
  };
  return { ...config, ...changes };
}
