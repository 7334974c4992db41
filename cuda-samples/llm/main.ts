// Answers prompts with a chat model.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Template } from "@huggingface/jinja";
import { Tokenizer } from "@huggingface/tokenizers";
import { generate, type GenerateOptions } from "./generate.js";
import { type Device, loadModel } from "./model.js";

/** Prints the first answer as it comes, and the others when all have ended. */
export async function chat(
  folder: string,
  device: Device,
  questions: string[],
  options: GenerateOptions,
): Promise<void> {
  const read = (name: string): string => readFileSync(join(folder, name), "utf8");
  const settings = JSON.parse(read("tokenizer_config.json"));
  const tokenizer = new Tokenizer(JSON.parse(read("tokenizer.json")), settings);
  const hasTemplateFile = existsSync(join(folder, "chat_template.jinja"));
  const template = new Template(
    hasTemplateFile
      ? read("chat_template.jinja")
      : (settings.chat_template ?? "{{ messages[0].content }}"),
  );
  const prompts = questions.map((content) => {
    const messages = [{ role: "user", content }];
    const text = template.render({ ...settings, messages, add_generation_prompt: true });
    return tokenizer.encode(text, { add_special_tokens: false }).ids;
  });

  const model = await loadModel(folder, device, device === "cuda" ? "bfloat16" : "float32");
  const answers = questions.map((): number[] => []);
  const textOf = (tokens: number[] = []): string => (tokens.length ? tokenizer.decode(tokens) : "");
  let printed = 0;
  try {
    for await (const { sequence, token } of generate(model, prompts, options)) {
      answers[sequence]?.push(token);
      // A token can end inside a character.
      const text = textOf(answers[0]).replace(/\ufffd+$/, "");
      process.stdout.write(text.slice(printed));
      printed = Math.max(printed, text.length);
    }
  } catch (error) {
    if (error !== options.signal?.reason) throw error;
  }
  console.log(answers.map(textOf).join("\n\n").slice(printed));
}
