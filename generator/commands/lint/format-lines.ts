import { spawnSync } from "node:child_process";
import { inputError } from "../../model/diagnostic.js";
import { findClangFormat } from "../../toolchain/index.js";
import { applyEdits, Lines, toBuffer, type Bytes, type Edit } from "./byte-edits.js";

const TIME_LIMIT_MS = 60_000;
const XML_ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

/**
 * Formats the `touched` lines of an edited file by the `.clang-format` that governs it, if any.
 * clang-format works on whole statements, and a chain of registrations is one. Its other lines
 * move only if the user keeps them formatted, so that the edit alone is why they move.
 */
export function formatLines(file: string, before: Bytes, edited: Bytes, touched: number[]): Bytes {
  const outsideEdits = (bytes: Bytes, edits: Edit[]): Edit[] => {
    const lines = new Lines(bytes);
    const isTouched = (offset: number): boolean => touched.includes(lines.lineAt(offset));
    return edits.filter(({ start, end }) => !isTouched(start) || !isTouched(end));
  };
  const edits = proposeEdits(file, edited, touched);
  const outside = outsideEdits(edited, edits);
  const wasTidy =
    outside.length === 0 || outsideEdits(before, proposeEdits(file, before, touched)).length === 0;
  return applyEdits(edited, wasTidy ? edits : edits.filter((edit) => !outside.includes(edit)));
}

function proposeEdits(file: string, bytes: Bytes, lines: number[]): Edit[] {
  const options = ["--style=file", "--fallback-style=none", "--output-replacements-xml"];
  const { status, stdout, stderr, error } = spawnSync(
    findClangFormat(),
    [...options, `--assume-filename=${file}`, ...lines.map((line) => `--lines=${line}:${line}`)],
    { input: toBuffer(bytes), timeout: TIME_LIMIT_MS, maxBuffer: Infinity },
  );
  if (status !== 0) {
    throw inputError({
      code: "format-failed",
      message: `clang-format failed: ${stderr?.toString().trim() || error?.message}`,
      remedy: "Fix the .clang-format file.",
    });
  }
  const replacement = /<replacement offset='(\d+)' length='(\d+)'>([^<]*)</g;
  return [...stdout.toString("latin1").matchAll(replacement)].flatMap(([, offset, length, xml]) => {
    const [start, end] = [Number(offset), Number(offset) + Number(length)];
    // Whatever the style says, the file keeps its line ends.
    const lineEnd = /\r?\n/.exec(bytes.slice(start))?.[0] ?? /\r?\n/.exec(bytes)?.[0] ?? "\n";
    const text = unescapeXml(xml ?? "").replace(/\r?\n/g, lineEnd);
    return text === bytes.slice(start, end) ? [] : { start, end, text };
  });
}

function unescapeXml(xml: string): string {
  return xml.replace(/&(?:#(\d+)|(\w+));/g, (entity, code?: string, name?: string) =>
    code ? String.fromCharCode(Number(code)) : (XML_ENTITIES[name ?? ""] ?? entity),
  );
}
