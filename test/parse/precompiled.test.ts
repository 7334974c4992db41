import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readEachSource, readSources } from "../../generator/frontend/cpp/parse/index.js";
import { isPinnedTvmFfi } from "../../scripts/setup/wheels.mjs";
import { tvmFfiRoot } from "../support/paths.js";
import { exporting, heavyHeader, project } from "./project.js";

describe("what Tensor means", () => {
  const PRELUDE = `#pragma once
#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/function.h>
using tvm::ffi::Tensor;
`;
  const header = (name, text) => heavyHeader(name, `#include "prelude.h"\n${text}`);
  const source = (...lines) =>
    `${lines.map((line) => (line.endsWith(".h") ? `#include "${line}"` : line)).join("\n")}
namespace demo { void run(Argument x) {} }
TVM_FFI_DLL_EXPORT_TYPED_FUNC(run, demo::run);
`;
  const ARGUMENT = "namespace demo { using Argument = Tensor; }";
  const shared = {
    "prelude.h": PRELUDE,
    "rival.h": header("rival", "namespace demo { using Tensor = double; }"),
    "user.h": header("user", ARGUMENT),
  };

  // Each case's first file sets the order of the precompiled header; the others differ from it.
  test.each([
    [
      "an extra header, or another order of includes",
      shared,
      {
        a: [source("rival.h", "user.h"), "float"],
        b: [source("rival.h", "user.h"), "float"],
        order: [source("user.h", "rival.h"), "tensor"],
        own: [
          source(
            "prelude.h",
            "namespace demo { using Own = Tensor; }",
            "rival.h",
            "user.h",
            "#define Argument Own",
          ),
          "tensor",
        ],
        without: [source("user.h"), "tensor"],
      },
    ],
    [
      "an earlier #define, a namespace around the include, or a using-directive",
      {
        "prelude.h": PRELUDE,
        "user.h": header(
          "user",
          "#ifdef SCALAR\n#define KIND double\n#else\n#define KIND Tensor\n#endif\nnamespace demo { using Argument = KIND; }",
        ),
      },
      {
        a: [source("user.h"), "tensor"],
        macro: [source("#define SCALAR", "user.h"), "float"],
        early: [source("namespace demo { using Tensor = double; }", "user.h"), "float"],
        nested: [
          source(
            "prelude.h",
            "namespace inner {",
            "user.h",
            "}",
            "namespace demo { using Argument = double; }",
          ),
          "float",
        ],
        directive: [
          source(
            "namespace demo { namespace other { using Tensor = double; } using namespace other; }",
            "user.h",
          ),
          "float",
        ],
      },
    ],
  ])("is not changed by %s", async (_, headers, cases) => {
    const texts = Object.entries(cases).map(([name, [text]]) => [`${name}.cc`, text]);
    const { path, options } = project({ ...headers, ...Object.fromEntries(texts) });
    const results = await readEachSource(
      texts.map(([name]) => path(name)),
      options,
    );
    for (const [name, [, kind]] of Object.entries(cases)) {
      const { bindings, diagnostics, statistics } = results.get(path(`${name}.cc`))!;
      expect(statistics.precompiled).toBeGreaterThan(0);
      expect(diagnostics).toEqual([]);
      expect(bindings.functions[0]?.signature, name).toMatchObject({
        parameters: [{ type: { kind } }],
      });
    }
  });
});

describe("two headers that define one macro", () => {
  const headers = {
    "one.h": heavyHeader("one", "#define LAST 1"),
    "two.h": heavyHeader("two", "#define LAST 2"),
  };
  const source = (name, first, second) =>
    `#include "${first}.h"\n#include "${second}.h"\n#if LAST == 1\n${exporting(`${name}1`)}#else\n${exporting(`${name}2`)}#endif\n`;

  test("leave it as the later one has it", async () => {
    const { read } = project({
      ...headers,
      "a.cc": source("a", "one", "two"),
      "b.cc": source("b", "two", "one"),
    });
    expect(await read()).toMatchObject({ names: ["a2", "b1"], statistics: { precompiled: 1 } });
  });

  test("are precompiled in the other order too, once one source has met the conflict", async () => {
    const { read } = project({
      ...headers,
      "a.cc": source("a", "one", "two"),
      "b.cc": source("b", "two", "one"),
      "c.cc": source("c", "two", "one"),
      "d.cc": source("d", "one", "two"),
      "e.cc": source("e", "two", "one"),
    });
    expect(await read()).toMatchObject({
      names: ["a2", "b1", "c1", "d2", "e1"],
      statistics: { precompiled: 4, headersBuilt: 2 },
    });
  });
});

test("an #undef of the command line's macro still reaches the header after it", async () => {
  const use = (name) =>
    `#include "mode.h"\n#if MODE\n${exporting(`${name}_on`)}#else\n${exporting(`${name}_off`)}#endif\n`;
  const { read } = project(
    {
      "mode.h": heavyHeader("mode", "#ifdef FLAG\n#define MODE 1\n#endif"),
      "a.cc": use("a"),
      "b.cc": `#undef FLAG\n${use("b")}`,
    },
    { defines: ["FLAG"] },
  );
  expect(await read()).toMatchObject({ names: ["a_on", "b_off"], statistics: { precompiled: 1 } });
});

test("a source that no longer includes a precompiled header does not get it", async () => {
  const use = `#ifdef RIVAL\n${exporting("with")}#else\n${exporting("without")}#endif\n`;
  const { read, write } = project(
    { "rival.h": heavyHeader("rival", "#define RIVAL"), "a.cc": `#include "rival.h"\n${use}` },
    { watch: true },
  );
  expect(await read()).toMatchObject({ names: ["with"], statistics: { precompiled: 1 } });
  write({ "a.cc": `#include <tvm/ffi/c_api.h>\n${use}` });
  expect((await read()).names).toEqual(["without"]);
});

test("a header that registers, or needs its includer, is left out and the rest is precompiled", async () => {
  const source = 'using Given = int;\n#include "registers.h"\n#include "needy.h"\n';
  const { read } = project({
    "heavy.h": heavyHeader("heavy"),
    "registers.h": `#pragma once\n#include "heavy.h"\n${exporting("shared").replace("int ", "inline int ")}`,
    "needy.h": "#pragma once\nGiven needed();\n",
    "a.cc": source,
    "b.cc": source,
  });
  expect(await read()).toMatchObject({
    names: ["shared"],
    diagnostics: [],
    statistics: { precompiled: 2 },
  });
});

test("TVM-FFI's own sources give the same result as a plain parse", async () => {
  const folder = join(tvmFfiRoot(), "src/ffi");
  const names = readdirSync(folder).filter((name) =>
    /^(container|dtype|function|object|tensor)\.cc$/.test(name),
  );
  const files = [...names, "testing/testing.cc"].map((name) => join(folder, name));
  const options = { includeDirectories: [], defines: [], flags: [], cache: false, jobs: 1 };
  const fast = await readSources(files, options);
  const plain = await readSources(files, { ...options, precompile: false });
  if (isPinnedTvmFfi(tvmFfiRoot())) {
    expect(fast.statistics.precompiled).toBe(6);
    expect(fast.bindings.functions).toHaveLength(103);
  } else {
    // Another release has other functions, and may have a file that can share no layer.
    expect(fast.statistics.precompiled).toBeGreaterThanOrEqual(files.length - 1);
    expect(fast.bindings.functions.length).toBeGreaterThan(90);
  }
  expect(plain.statistics.precompiled).toBe(0);
  expect(fast.bindings).toEqual(plain.bindings);
  expect(fast.diagnostics).toEqual(plain.diagnostics);
  expect(fast.dependencies).toEqual(plain.dependencies);
});
