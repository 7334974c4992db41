import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { lintSources } from "../../generator/commands/lint/index.js";

const FILES = ["launchers.cu", "streams.cu"].map((name) =>
  join(import.meta.dirname, "fixtures", name),
);

let diagnostics;
beforeAll(async () => {
  const options = { includeDirectories: [], defines: [], flags: [], cache: false, fix: false };
  ({ diagnostics } = await lintSources(FILES, options));
}, 120_000);

const place = ({ file, line }) => `${basename(file)}:${line}`;

test("exactly the marked lines get a warning, which names the registered function", () => {
  const marked = FILES.flatMap((file) =>
    readFileSync(file, "utf8")
      .split("\n")
      .flatMap((text, index) => {
        const [, code, name] = /\/\/ ([a-z-]+-stream): (\w+)$/.exec(text) ?? [];
        return code ? `${place({ file, line: index + 1 })} warning ${code} ${name}` : [];
      }),
  );
  const reported = diagnostics
    .filter(({ code }) => code !== "duplicate-name")
    .map(({ location, severity, code, message }) => {
      return `${place(location)} ${severity} ${code} ${/^in "(\w+)",/.exec(message)?.[1]}`;
    });
  expect(marked.length).toBeGreaterThan(15);
  expect(reported).toEqual(marked);
});

test("a stream that a caller fixes is reported at the call, with the launch in a note", () => {
  const passed = diagnostics.filter(({ message }) => message.includes('"passed"'));
  expect(passed.map(({ notes }) => place(notes[0].location))).toEqual([
    "streams.cu:23",
    "launchers.cu:7",
  ]);
});

test("a name registered twice is a warning that gives both sites", () => {
  const repeats = diagnostics.filter(({ code }) => code === "duplicate-name");
  expect(
    repeats.map(({ severity, location, notes }) => [
      severity,
      basename(location.file),
      basename(notes[0].location.file),
    ]),
  ).toEqual([["warning", "streams.cu", "launchers.cu"]]);
});
