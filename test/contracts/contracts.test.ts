import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { readSources } from "../../generator/frontend/cpp/parse/index.js";

const fixture = (name) => join(import.meta.dirname, "fixtures", name);
const OPTIONS = { includeDirectories: [], defines: [], flags: [], cache: false };

let whole;
let damaged;
beforeAll(async () => {
  whole = await readSources(["contracts.cc", "elsewhere.cc", "rival.cc"].map(fixture), OPTIONS);
  damaged = await readSources([fixture("damaged.cc")], OPTIONS);
}, 120_000);

function contractsOf({ signature }) {
  const having = signature.parameters.filter(({ contract }) => contract);
  return Object.fromEntries(having.map(({ name, contract }) => [name, contract]));
}

const named = (name, { bindings } = whole) => bindings.functions.find((each) => each.name === name);
const rank = (...ranks) => ({ ranks });

const READ = {
  macros: { x: { dtypes: ["float32"], ranks: [2], devices: ["cuda"], contiguous: true } },
  fields: { x: { ranks: [1], devices: ["cpu"], contiguous: true }, y: { dtypes: ["uint8"] } },
  plain_throws: { x: { dtypes: ["int32"], ranks: [2], devices: ["cpu"], contiguous: true } },
  no_return_function: { x: rank(3) },
  alternatives: {
    x: { dtypes: ["float16", "float32"], ranks: [2, 3], devices: ["cpu", "cuda_host"] },
  },
  dtype_forms: {
    a: { dtypes: ["float16"] },
    b: { dtypes: ["int64"] },
    c: { dtypes: ["float32", "bfloat16"] },
    d: { dtypes: ["float64"] },
    e: { dtypes: ["float4_e2m1fnx2"] },
  },
  aliases: { x: { dtypes: ["float64"], ranks: [0], contiguous: true } },
  equal_to_another: {
    x: { dtypes: ["float16", "float32"], ranks: [1] },
    y: { dtypes: ["float16", "float32"], ranks: [2] },
  },
  forwarded: { x: rank(3), y: rank(1) },
  moved: { x: rank(4) },
  pointer_helper: { x: { dtypes: ["float32"], ranks: [1] } },
  overload: { x: rank(2) },
  default_argument: { x: rank(3) },
  template: { t: { dtypes: ["float32"], ranks: [2] } },
  template_argument: { x: rank(1), y: rank(3) },
  conditional_expression: { x: rank(2) },
  local_lambda: { x: rank(3) },
  subclass: { x: { dtypes: ["int32"], ranks: [2] } },
  other_file: { x: { dtypes: ["float16"], ranks: [4] } },
  own_static: { x: rank(1) },
  recursion: { t: { ranks: [2], contiguous: true } },
  up_to_a_return: { x: rank(1) },
  up_to_an_assignment: { x: rank(1) },
  past_other_work: { x: rank(1) },
  switch: { x: { dtypes: ["float16", "float32"] } },
};

describe("checks that every path passes", () => {
  test.each(Object.entries(READ))("%s", (name, contracts) => {
    expect(contractsOf(named(`reads.${name}`))).toEqual(contracts);
  });

  test("an export takes its contract from its definition in another file", () => {
    expect(contractsOf(named("exported"))).toEqual({
      first: rank(5),
      second: { dtypes: ["int32"] },
    });
  });

  test("a method's contract is on the right parameter, with or without self", () => {
    const [{ methods }] = whole.bindings.classes;
    expect(methods.map(contractsOf)).toEqual([{ b: rank(2) }, { x: rank(3) }]);
    expect(contractsOf(named("method"))).toEqual({ b: rank(2) });
  });
});

test("no trap narrows anything", () => {
  const traps = whole.bindings.functions.filter(({ name }) => name.startsWith("traps."));
  expect(traps.length).toBeGreaterThan(25);
  const narrowed = traps.map((each) => [each.name, contractsOf(each)]);
  expect(narrowed.filter(([, contracts]) => Object.keys(contracts).length > 0)).toEqual([]);
});

test("a compiler error that could hide a return ends the reading", () => {
  const contracts = damaged.bindings.functions.map((each) => [each.name, contractsOf(each)]);
  expect(Object.fromEntries(contracts)).toEqual({
    error_after: { x: rank(1) },
    error_before: {},
    error_in_rejection: {},
    intact: { x: rank(2) },
    lost_without_a_word: {},
  });
});

describe("stated contracts", () => {
  test("a tag adds to what is read, and leaves the docs", () => {
    expect(contractsOf(named("stated.here"))).toEqual({
      x: { dtypes: ["float32"], ranks: [2], devices: ["cuda"], stated: true },
    });
    expect(named("stated.here").doc.text).toBe("Scales a matrix.");
  });

  test("a tag may be on a definition in another file", () => {
    expect(contractsOf(named("stated.elsewhere"))).toEqual({
      target: { dtypes: ["float16", "bfloat16"], ranks: [2], contiguous: true, stated: true },
    });
  });

  test("a tag may be in a doc string", () => {
    expect(contractsOf(named("stated.in_string"))).toEqual({ x: { ranks: [1], stated: true } });
    expect(named("stated.in_string").doc.text).toBe("Sums.");
  });

  test("each wrong tag is an error of its function, and nothing else is", () => {
    const problems = whole.diagnostics.map(({ severity, code, subject, message }) => [
      `${severity} ${code} ${subject}`,
      message.replace(/^.*?": | \(there are .*/g, ""),
    ]);
    expect(problems).toEqual(
      [
        'there is no parameter "missing"',
        "n is not a tensor",
        '"flaot32" is not a dtype',
        "it asks for rank 3, but the function requires 2",
      ].map((message) => ["error bad-contract stated.wrongly", message]),
    );
  });
});
