import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InputError } from "../../generator/model/diagnostic.js";
import {
  choosesGpus,
  forHostCompiler,
  separateLinkFlags,
} from "../../generator/toolchain/flag-table.js";
import { translateFlags } from "../../generator/toolchain/flags.js";
import { splitWords } from "../../generator/toolchain/words.js";
import { temporaryFolder, writeFiles } from "../support/folders.js";

const translate = (line, { nvcc = false, directory = "/b" } = {}) =>
  translateFlags(splitWords(line, "test"), directory, nvcc);

describe("words", () => {
  test.each([
    [String.raw`a  "b c" 'd e' f\ g`, ["a", "b c", "d e", "f g"]],
    [String.raw`-DS=\"x\" -DT="\"a b\"" '' -DU="a\nb"`, ['-DS="x"', '-DT="a b"', "", "-DU=a\\nb"]],
    ["-Wl,$ORIGIN -DF(x)=x;y a\\\nb\r\nc", ["-Wl,$ORIGIN", "-DF(x)=x;y", "ab", "c"]],
  ])("splits %s", (text, words) => expect(splitWords(text, "test")).toEqual(words));

  test("names the text whose quote is open", () => {
    expect(() => splitWords('a "b', "flags.rsp")).toThrow(/flags.rsp has a " that is never closed/);
  });

  test("gives back any words that were quoted", () => {
    const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
    fc.assert(
      fc.property(fc.array(fc.string({ unit: "binary" })), (words) => {
        expect(splitWords(words.map(quote).join(" "), "test")).toEqual(words);
      }),
      { seed: 1 },
    );
  });
});

describe("flags", () => {
  const plain = ["-I", "/b/inc", "-isystem", "/s", "-D", "A=1", "-D", "B", "-U", "C"];

  test.each([
    "g++ -Iinc -isystem /s -DA=1 -D B -UC -Werror -Wall -O3 -g -fPIC -o a.o -c a.cc",
    "ccache g++ -I inc -isystem/s -DA=1 -Wp,-DB,-UC -fconcepts-diagnostics-depth=3 -mno-fp-ret-in-387",
    "clang++ -Xclang -include-pch -Xclang p.pch -Winvalid-pch -Iinc -isystem /s -DA=1 -DB -UC -MF -I.d @a.o.modmap",
    "nvcc -Iinc -isystem=/s -DA=1,B -gencode arch=compute_90,code=sm_90 -Xcompiler=-fPIC,-UC -Xptxas -v",
    'nvcc --include-path inc --system-include=/s --compiler-options "-DA=1 -DB" --undefine-macro=C -Xlinker -Ifoo',
    'nvcc -forward-unknown-to-host-compiler -Iinc -isystem /s -DA=1 -DB -UC "--generate-code=arch=compute_90,code=[sm_90]" -Werror all-warnings',
  ])("keeps only what decides the parse: %s", (line) => {
    expect(translate(line, { nvcc: line.startsWith("nvcc") }).arguments).toEqual(plain);
  });

  test("reads the language and the standard", () => {
    expect(translate("-x cu --std c++20")).toMatchObject({ language: "cuda", standard: "c++20" });
    expect(translate("-xc -std=gnu11")).toMatchObject({ language: "c", standard: "gnu11" });
  });

  test("a comma separates values for nvcc alone", () => {
    expect(translate("-DL=1,2").arguments).toEqual(["-D", "L=1,2"]);
    expect(translate(String.raw`'-DL=1\,2'`, { nvcc: true }).arguments).toEqual(["-D", "L=1,2"]);
  });

  test.each([
    "g++\u00a0-DA -DB=1",
    "g++ -DA\u00a0-DB=1\u00a0a.cc",
    "g++ \u00a0-DA\u202f -D\u00a0B=1",
    "g++ -O2\u00a0-DA \u200b-DB=1",
  ])("a stray space drops no macro: %j", (line) => {
    expect(translate(line).arguments).toEqual(["-D", "A", "-D", "B=1"]);
  });

  test("a no-break space stays in a string, and in a folder's name", () => {
    const directory = temporaryFolder({ "a\u00a0b/x.h": "" });
    expect(translate(`'-DS="a\u00a0b"' -Ia\u00a0b`, { directory }).arguments).toEqual([
      ...["-D", 'S="a\u00a0b"', "-I", join(directory, "a\u00a0b")],
    ]);
  });

  test("gives the host compiler and the linker their shares of nvcc's flags", () => {
    const line =
      "-O3 -arch sm_90 -lineinfo -Xcompiler=-Wall,-fPIC --default-stream per-thread -G -L lib -lz -Xptxas -v";
    const { compiling, linking } = separateLinkFlags(line.split(" "));
    expect(linking).toEqual(["-L", "lib", "-lz"]);
    expect(forHostCompiler(compiling)).toEqual(["-O3", "-Wall", "-fPIC"]);
    expect([choosesGpus(compiling), choosesGpus(["-O3", "-march=native"])]).toEqual([true, false]);
  });

  test("keeps switches that change a type", () => {
    expect(translate("-funsigned-char -fshort-enums -flto").arguments).toEqual([
      "-funsigned-char",
      "-fshort-enums",
    ]);
  });

  test("reads nested response files and options files, however they were saved", () => {
    const directory = temporaryFolder({
      "a.rsp": "\uFEFF-DA=1\r\n--options-file b.rsp,c.rsp\r\n",
      "b.rsp": Buffer.from('\uFEFF-I"é x"', "utf16le"),
      "c.rsp": "-DC=é",
    });
    expect(translate("@a.rsp", { directory })).toMatchObject({
      arguments: ["-D", "A=1", "-I", join(directory, "é x"), "-D", "C=é"],
      responseFiles: ["a.rsp", "b.rsp", "c.rsp"].map((name) => join(directory, name)),
    });
  });

  test("rejects a response file that is missing or names itself, and a flag with no value", () => {
    const directory = temporaryFolder({ "loop.rsp": "@loop.rsp" });
    expect(() => translate("@gone.rsp", { directory })).toThrow(/gone.rsp: it does not exist/);
    expect(() => translate("@loop.rsp", { directory })).toThrow(/limit of 16/);
    expect(() => translate("-I")).toThrow(/-I lacks its value/);
  });

  test("any response file gives flags or a clear error", () => {
    const directory = temporaryFolder();
    const pieces = [
      "-I",
      "-D",
      "-x",
      "-Xcompiler",
      "-Wp,",
      "-optf",
      "-include",
      "@",
      "@f",
      "f",
      "=",
      ",",
      " ",
      '"',
      "'",
      "\\",
      "\0",
      "(",
    ];
    const text = fc
      .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 3 })))
      .map((parts) => Buffer.from(parts.join("")));
    fc.assert(
      fc.property(fc.oneof(text, fc.uint8Array()), fc.boolean(), (contents, nvcc) => {
        writeFiles(directory, { f: contents });
        try {
          return translate("@f", { directory, nvcc }).arguments.every((word) =>
            /^[^\0]+$/.test(word),
          );
        } catch (error) {
          return error instanceof InputError;
        }
      }),
      { seed: 2, numRuns: 1000 },
    );
  });
});
