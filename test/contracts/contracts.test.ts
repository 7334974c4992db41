import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { readSources } from "../../generator/frontend/cpp/parse/index.js";
import { formatContract } from "../../generator/model/contract.js";
import { MATCHERS } from "./matchers.js";

const fixture = (name) => join(import.meta.dirname, "fixtures", name);
const OPTIONS = { includeDirectories: [], defines: [], flags: [], cache: false };

let whole;
let damaged;
let forms;
beforeAll(async () => {
  whole = await readSources(["contracts.cc", "elsewhere.cc", "rival.cc"].map(fixture), OPTIONS);
  damaged = await readSources([fixture("damaged.cc")], OPTIONS);
  forms = await readSources([fixture("forms.cc")], { ...OPTIONS, matchers: MATCHERS });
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
    b: { laneDTypes: ["int64"] },
    c: { dtypes: ["float32", "bfloat16"] },
    d: { dtypes: ["float64"] },
    e: { dtypes: ["float4_e2m1fnx2"] },
  },
  aliases: { x: { dtypes: ["float64"], ranks: [0], contiguous: true } },
  equal_to_another: {
    x: { dtypes: ["float16", "float32"], ranks: [1], same: { dtype: "T" } },
    y: { dtypes: ["float16", "float32"], ranks: [2], same: { dtype: "T" } },
  },
  forwarded: { x: rank(3), y: rank(1) },
  moved: { x: rank(4) },
  pointer_helper: { x: { dtypes: ["float32"], ranks: [1] } },
  overload: { x: rank(2) },
  default_argument: { x: rank(3) },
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

/** Each contract on one line, with the variables that it shares. */
function shown(model) {
  const show = (contract) => {
    if (contract.elements) return `(${contract.elements.map(show).join("; ")})`;
    return [formatContract(contract), ...Object.values(contract.same ?? {})].join(" ").trim();
  };
  return Object.entries(contractsOf(model))
    .map(([name, contract]) => `${name}: ${show(contract)}`)
    .join(", ");
}

test.each(
  Object.entries({
    return_if_ok: "x: [_, _]",
    else_if_chain: "x: float16|float32",
    throw_after_switch: "x: rank 1|3",
    both_branches: "x: [..., a] rank 1|2 contiguous, w: [a]",
    bindings: "x: [_, _] cuda I, y: int32 I",
    optional: "x: [_, width] float16|float32 T, bias: [width] float16|float32 T",
    optional_relates_no_others: "a: T, o: T",
    tuple: "pair: ([a] int32; [a, 4]), plain: ([]; )",
    relations: "x: T R D I, y: T R D I",
    through_a_scalar: "x: [a, ...], y: [..., a]",
    shape_list: "x: [rows, 8], y: [8, rows]",
    shape_loop: "x: [a, b], y: [a, b]",
    instance: "t: [_, _] float32",
    specializations: "",
    specialized_member: "x: int32",
    passed_on_argument: "x: [_, _, _]",
    checking_constructor: "x: [_] float32",
    host_read: "length: host memory, out: host memory",
    host_other_forms: "counted: host memory, copied: host memory, maybe: host memory",
    host_staged: "",
    host_not_always: "",
    loop_over_list: "x: [_, a, ...], y: [_, a], z: [_, a]",
    loop_with_hidden_jump: "",
    throw_in_an_operand: "x: [_]",
    changed_by_a_capture: "",
    matcher:
      "x: [rows, 64] float16|float32 cuda contiguous T I, y: [rows] float16|float32 cuda T I",
    matcher_replaced_options: "x: [] float32 contiguous",
    matcher_symbols_per_call: "x: [n, n] contiguous, y: [n2, n2] contiguous",
    matcher_unknown_method: "",
    builder: "x: [_, _] int32 contiguous",
    rivals: "",
    overridden: "",
    weak: "",
  }),
)("forms.cc: %s", (name, contracts) => {
  expect(shown(named(name, forms))).toBe(contracts);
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
