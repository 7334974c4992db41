import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { temporaryProject, writeFiles } from "../support/folders.js";
import { PROJECT_ROOT, tvmFfiMentions } from "../support/paths.js";
import { runOrThrow } from "../support/processes.js";

// A comment before a fence marks it: `file: path` is written, `run` is run by bash, and each line
// of `output` must be part of a line that the last run printed, in that order.
const MARKED_BLOCK = /^<!-- (file: \S+|run|output) -->\s*^(`{3,})[^\n]*\n(.*?)^\2$/gms;
const MARK = /^<!-- *(file|run|output)\b/gm;

const docs = readdirSync(join(PROJECT_ROOT, "docs")).map((name) => `docs/${name}`);
const pages = [...readdirSync(PROJECT_ROOT), ...docs]
  .filter((name) => name.endsWith(".md"))
  .map((name) => ({ name, text: readFileSync(join(PROJECT_ROOT, name), "utf8") }));

test.for(pages.filter(({ text }) => text.match(MARK)))(
  "the examples of $name run",
  async ({ text }, { skip }) => {
    skip(text.includes("refl::kw_only") && !tvmFfiMentions("reflection/registry.h", "kw_only"));
    const blocks = [...text.matchAll(MARKED_BLOCK)];
    expect(blocks).toHaveLength(text.match(MARK)!.length);
    const cwd = temporaryProject();
    // A program that is not installed must fail, not be fetched.
    const env = {
      npm_config_offline: "true",
      npm_config_yes: "false",
      NO_COLOR: "1",
      FORCE_COLOR: undefined,
    };
    let printed = "";
    for (const [, mark = "", , body = ""] of blocks) {
      if (mark === "run") {
        printed = await runOrThrow("bash", ["-eo", "pipefail", "-c", `exec 2>&1\n${body}`], {
          cwd,
          env,
        });
      } else if (mark === "output") {
        let rest = printed;
        for (const line of body.split("\n").filter(Boolean)) {
          expect(rest).toContain(line);
          rest = rest.slice(rest.indexOf(line) + line.length);
        }
      } else {
        writeFiles(cwd, { [mark.slice("file: ".length)]: body });
      }
    }
  },
);

test.each(pages)("the links of $name lead somewhere", ({ name, text }) => {
  const prose = text.replace(/^```.*?^```|`[^`\n]*`/gms, "");
  const links = [...prose.matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const target = join(PROJECT_ROOT, file ? join(dirname(name), file) : name);
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

function anchorsOf(page: string) {
  const headings = readFileSync(page, "utf8").match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}
