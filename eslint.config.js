import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import { createTypeScriptImportResolver } from "eslint-import-resolver-typescript";
import { importX } from "eslint-plugin-import-x";
import typescript from "typescript-eslint";

/** The folders of generator/ that each may import, besides model/ and support/. */
const MAY_IMPORT = {
  model: [],
  support: [],
  toolchain: [],
  config: ["toolchain"],
  frontend: ["toolchain"],
  passes: ["config"],
  backend: [],
  commands: ["toolchain", "config", "frontend", "passes", "backend"],
  bundlers: ["toolchain", "frontend", "backend"],
  loaders: ["toolchain", "config", "frontend", "passes", "backend", "commands", "bundlers"],
};

function forbidImports(files, patterns) {
  return { files, rules: { "no-restricted-imports": ["error", { patterns }] } };
}

const importDirections = Object.entries(MAY_IMPORT).map(([folder, allowed]) => {
  const forbidden = Object.keys(MAY_IMPORT).filter(
    (other) => ![folder, "model", "support", ...allowed].includes(other),
  );
  return forbidImports(
    [`generator/${folder}/**`],
    [
      {
        regex: `^(\\.\\./)+(${forbidden.join("|")})/`,
        message: `${folder}/ may import only: ${["model", "support", ...allowed].join(", ")}.`,
      },
      { regex: "^(\\.\\./)+runtime/", message: "Import @ffi-gen/runtime/internal instead." },
    ],
  );
});

/** The layers of runtime/src. Each imports values only from those before it. */
const RUNTIME_LAYERS = ["core", "call", "tensor", "cuda", "objects", "sdk"];
/** Subpath entries, which use the public API only. */
const RUNTIME_SUBPATHS = ["io", "testing"];

const NODE_ONLY = {
  regex: "^(?!node:|\\.)|/generator/",
  message: "The runtime depends on nothing but Node.",
};

const runtimeLayers = RUNTIME_LAYERS.map((layer, index) => {
  const later = [...RUNTIME_LAYERS.slice(index + 1), ...RUNTIME_SUBPATHS];
  return forbidImports(
    [`runtime/src/${layer}/**`],
    [
      NODE_ONLY,
      {
        regex: `^(\\.\\./)+((${later.join("|")})/|(index|v1|runtime|internal)\\.js)`,
        allowTypeImports: true,
        message: `${layer}/ may import values only from the layers before it.`,
      },
    ],
  );
});

export default defineConfig(
  globalIgnores([
    "**/dist/",
    "build/",
    "*/build/",
    "cuda-samples/*/build/",
    "generated/",
    ".venv/",
    ".tools/",
    "test/**/expected/",
    "test/emit/fixtures/frozen-*/",
  ]),
  js.configs.recommended,
  typescript.configs.strict,
  {
    rules: {
      // tsc knows the globals, in JavaScript files too.
      "no-undef": "off",
      eqeqeq: ["error", "always", { null: "ignore" }],
      "@typescript-eslint/no-unused-vars": [
        "error",
        { argsIgnorePattern: "^_", varsIgnorePattern: "^_", ignoreRestSiblings: true },
      ],
    },
  },
  {
    files: ["generator/**/*.ts", "runtime/src/**/*.ts"],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { "import-x": importX },
    settings: {
      "import-x/extensions": [".ts"],
      "import-x/resolver-next": [createTypeScriptImportResolver()],
    },
    rules: {
      "import-x/no-cycle": ["error", { ignoreExternal: true }],
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/no-misused-promises": "error",
      "max-lines": ["error", 400],
    },
  },
  {
    files: ["runtime/src/**"],
    // These are never reached from inside a native call.
    ignores: RUNTIME_SUBPATHS.map((folder) => `runtime/src/${folder}/**`),
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "Literal[regex]",
          message: "V8 aborts if it compiles a regular expression on a nearly full stack.",
        },
      ],
    },
  },
  { files: ["test/**"], rules: { "@typescript-eslint/no-non-null-assertion": "off" } },
  { files: ["**/*.cjs"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  ...importDirections,
  forbidImports(["runtime/src/**"], [NODE_ONLY]),
  ...runtimeLayers,
  forbidImports(
    RUNTIME_SUBPATHS.map((folder) => `runtime/src/${folder}/**`),
    [NODE_ONLY, { regex: "^\\.\\./(?!index\\.js$)", message: "Use the public API, ../index.js." }],
  ),
);
