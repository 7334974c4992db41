// Builds the kernels, downloads the model if need be, and answers: `npm run llm -- "a prompt"`.
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { buildForThisMachine } from "../build.js";

const DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
const FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];

async function download(name: string): Promise<string> {
  const folder = fileURLToPath(new URL(`../../.tools/models/${name}`, import.meta.url));
  await mkdir(folder, { recursive: true });
  for (const file of FILES.filter((file) => !existsSync(join(folder, file)))) {
    const url = `https://huggingface.co/${name}/resolve/main/${file}`;
    console.error(`Downloading ${url}`);
    const { ok, status, body } = await fetch(url);
    if (!ok || !body) throw new Error(`Cannot download ${url}: status ${status}.`);
    await writeFile(join(folder, `${file}.part`), body);
    await rename(join(folder, `${file}.part`), join(folder, file));
  }
  return folder;
}

const { values, positionals: prompts } = parseArgs({
  allowPositionals: true,
  options: { model: { type: "string" }, tokens: { type: "string", default: "200" } },
});
const maxTokens = Number(values.tokens);
if (prompts.length === 0 || !Number.isInteger(maxTokens) || maxTokens < 1) {
  console.error('Usage: npm run llm -- [--model FOLDER] [--tokens N] "a prompt" ["another"...]');
  process.exit(2);
}

const device = buildForThisMachine("the model", ["rmsnorm", "attention", "llm"]);
const folder = values.model ?? (await download(DEFAULT_MODEL));
const interrupt = new AbortController();
process.once("SIGINT", () => interrupt.abort());
const { chat } = await import("./main.js");
await chat(folder, device, prompts, { maxTokens, graph: true, signal: interrupt.signal });
