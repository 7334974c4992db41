import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { globSync } from "tinyglobby";
import { formatContract } from "../../generator/model/contract.js";
import type { FunctionModel, Parameter } from "../../generator/model/model.js";
import {
  readEachSource,
  readSources,
  type ReadOptions,
} from "../../generator/frontend/cpp/parse/index.js";
import { bindingFiles, compileOptions, oneOfEachFamily } from "./flashinfer.js";
import { CORPUS_FOLDER, FLASHINFER, getRelease } from "./releases.js";
import { describeErrors, type Outcome } from "./table.js";

const LISTING = join(CORPUS_FOLDER, "flashinfer-contracts.txt");

/**
 * Target: at least half of FlashInfer's tensor-taking exports whose bodies can be read gain a
 * contract. Every contract and stream warning goes into a listing, to be read against the sources.
 */
export async function checkContracts(options: Partial<ReadOptions>): Promise<Outcome> {
  const root = getRelease(FLASHINFER);
  const csrc = join(root, "csrc");
  const all = bindingFiles(csrc);
  const chosen = oneOfEachFamily(all, csrc);
  const others = globSync("**/*.{cu,cc,cpp}", { cwd: csrc, absolute: true })
    .filter((file) => !all.includes(file))
    .sort();

  const exports: FunctionModel[] = [];
  const warnings: string[] = [];
  for (const folder of new Set(chosen.map(dirname))) {
    const reading = { ...compileOptions(root, folder), ...options, lint: true };
    const files = chosen.filter((file) => dirname(file) === folder);
    for (const [file, alone] of await readEachSource(files, reading)) {
      if (describeErrors(alone.diagnostics).length > 0) continue;
      const declared = alone.bindings.functions.filter(
        (each) => takesTensor(each) && !hasBody(each),
      );
      const defining = new Set(declared.flatMap((each) => definingFile(each, file, others) ?? []));
      const whole = defining.size > 0 ? await readSources([file, ...defining], reading) : alone;
      exports.push(...whole.bindings.functions.filter(takesTensor));
      for (const { code, location, message } of whole.diagnostics) {
        if (code.endsWith("-stream"))
          warnings.push(`${location?.file}:${location?.line}: ${message}`);
      }
    }
  }

  const readable = exports.filter(hasBody);
  const gained = readable.filter(hasContract);
  const tensors = readable.flatMap(tensorsOf);
  const lines = [...readable.map((each) => describeContracts(each, csrc)), ...warnings];
  writeFileSync(LISTING, `${lines.join("\n")}\n`);
  const figure = `${gained.length} of ${readable.length} exports with readable bodies gain a contract`;
  const isMet = readable.length > 0 && gained.length * 2 >= readable.length;
  return {
    counts: [],
    notes: [
      `${exports.length} exports take a tensor, in the ${chosen.length} binding files that were read.`,
      ...(isMet ? [`${figure}.`] : []),
      `${tensors.filter(({ contract }) => contract).length} of their ${tensors.length} tensors have one.`,
      `lint gives ${warnings.length} stream warnings. All are listed in ${relative(".", LISTING)}.`,
    ],
    misses: isMet ? [] : [`only ${figure}`],
  };
}

function tensorsOf({ signature }: FunctionModel): Parameter[] {
  return signature === "packed"
    ? []
    : signature.parameters.filter(({ type }) => type.kind === "tensor");
}

function takesTensor(model: FunctionModel): boolean {
  return tensorsOf(model).length > 0;
}

const texts = new Map<string, string>();

function codeOf(file: string): string {
  const code =
    texts.get(file) ??
    readFileSync(file, "latin1").replace(/\/\/.*|\/\*[^]*?\*\//g, (comment) =>
      comment.replace(/[^\n]/g, ""),
    );
  texts.set(file, code);
  return code;
}

/** The model's `definition` is a mere declaration when none of the sources defines the function. */
function hasBody({ definition }: FunctionModel): boolean {
  if (!definition) return false;
  const rest = codeOf(definition.file)
    .split("\n")
    .slice(definition.line - 1);
  return /[;{]/.exec(rest.join("\n"))?.[0] === "{";
}

/** FlashInfer pairs its files in Python, so we look for the name, nearest to the binding file. */
function definingFile(model: FunctionModel, binding: string, files: string[]): string | undefined {
  const name = /(\w+)\(/.exec(model.cppSignature ?? "")?.[1];
  const definition = new RegExp(`^\\S.*\\b${name}\\([^;{}]*\\)\\s*\\{`, "m");
  const kinship = (file: string): number =>
    file.split(/[/_.]/).filter((word) => binding.split(/[/_.]/).includes(word)).length;
  return files
    .filter((file) => codeOf(file).includes(`${name}(`) && definition.test(codeOf(file)))
    .sort((a, b) => kinship(b) - kinship(a))[0];
}

export function hasContract({ signature }: FunctionModel): boolean {
  return signature !== "packed" && signature.parameters.some(({ contract }) => contract);
}

/** A function's location, then a line for each contract, with the variables that it shares. */
export function describeContracts(model: FunctionModel, folder: string): string {
  const { name, definition, signature } = model;
  const lines = (signature === "packed" ? [] : signature.parameters).flatMap(
    ({ name, contract }) =>
      contract
        ? `  ${name}: ${[formatContract(contract), ...Object.values(contract.same ?? {})].join(" ")}`
        : [],
  );
  const place = `${relative(folder, definition?.file ?? folder)}:${definition?.line}`;
  return [`${place} ${name}`, ...lines, ""].join("\n");
}
