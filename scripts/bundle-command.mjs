// A run with nothing changed would spend half its time loading forty ES modules one by one. So all
// that it needs becomes one CommonJS file, and the rest stays in dist/ to be imported when needed.
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { build } from "esbuild";

const LOADED_LATER =
  /^(backend\/|frontend\/binary\/|commands\/(pipeline\/shim|doctor|init|lint|verify))/;

/**
 * @param {string} dist
 * @returns {Promise<string>} The text of dist/command.cjs.
 */
export async function bundleCommand(dist) {
  /** @param {import("esbuild").PluginBuild} bundler */
  function setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path, importer, kind }) => {
      const name = relative(dist, join(dirname(importer), path));
      const later = kind === "dynamic-import" && LOADED_LATER.test(name);
      return later ? { path: `./${name}`, external: true } : undefined;
    });
    // Packages stay outside the bundle, but `require` loads them in half the time of `import`.
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      kind === "dynamic-import" ? { path, namespace: "required" } : { path, external: true },
    );
    bundler.onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
    bundler.onLoad({ filter: /\.js$/ }, ({ path }) => {
      const own = JSON.stringify(relative(dist, path));
      const url = `new URL(${own}, require("node:url").pathToFileURL(__filename)).href`;
      return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url) };
    });
  }
  const { outputFiles } = await build({
    absWorkingDir: dist,
    entryPoints: [join(dist, "commands/main.js")],
    bundle: true,
    platform: "node",
    plugins: [{ name: "command", setup }],
    write: false,
  });
  return outputFiles[0]?.text ?? "";
}
