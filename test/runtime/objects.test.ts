import assert from "node:assert";
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Dict, List, liveNativeObjects, Scalar } from "@ffi-gen/runtime";
import { describe, expect, test } from "vitest";
import { temporaryFolder } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { probe } from "./probe.js";
import { runWithServer, server } from "./server.js";

const { Node, Blob, Pair, Small } = server;

const nodeWith = (next) => Object.assign(new Node(1), { next });
function ring(value) {
  const node = new Node(value);
  node.next = List.from([node]);
  return node;
}
function disposed() {
  using node = new Node(1);
  return node;
}

function verdicts(a, b) {
  const passes = (compare) => {
    try {
      compare();
      return true;
    } catch (error) {
      if (error.name !== "AssertionError") throw error;
      return false;
    }
  };
  return [
    () => assert.deepStrictEqual(a, b),
    () => assert.deepEqual(a, b),
    () => expect(a).toEqual(b),
    () => expect(a).toStrictEqual(b),
  ].map(passes);
}

describe("deep equality", () => {
  const [blob, engine, add] = [new Blob(1), server.engine(), probe.adder(1)];
  const pair = new Pair(1, 2);
  test.each([
    ["fields", () => new Node(1), () => new Node(2)],
    ["nested objects", () => nodeWith([new Node(1)]), () => nodeWith([new Node(2)])],
    ["cycles", () => ring(1), () => ring(2)],
    ["Lists", () => List.from([1, "a"]), () => List.from([1, "b"])],
    ["Dicts", () => Dict.from({ a: new Node(1) }), () => Dict.from({ a: new Node(2) })],
    ["a function in a field", () => nodeWith(add), () => nodeWith(probe.adder(2))],
    ["state that is not reflected", () => probe.echo(blob), () => new Blob(2)],
    ["an unreflected member in the padding", () => probe.echo(pair), () => new Pair(1, 3)],
    ["padding that holds no member", () => new Small(1), () => new Small(2)],
    ["modules", () => probe.echo(engine), () => probe.echo(server.engine())],
    ["frozen wrappers", () => Object.freeze(new Node(1)), () => Object.freeze(new Node(2))],
  ])("goes by value: %s", (_, make, makeOther) => {
    expect(verdicts(make(), make())).toEqual(Array(4).fill(true));
    expect(verdicts(make(), makeOther())).toEqual(Array(4).fill(false));
  });

  test("sees the present value, leaks nothing, and finds no disposed object equal", () => {
    const [a, b] = [ring(1), ring(1)];
    const before = liveNativeObjects();
    assert.deepStrictEqual(a, b);
    expect(liveNativeObjects()).toBe(before);
    b.value = 2;
    assert.notDeepStrictEqual(a, b);
    expect(verdicts(disposed(), disposed())).toEqual(Array(4).fill(false));
  });

  test("node:assert's message shows the difference", () => {
    expect(() => assert.deepStrictEqual(new Node(1), new Node(2))).toThrow(/\+ +value: 1n/);
  });
});

test("String and JSON show the value, and structuredClone throws", () => {
  const node = nodeWith(new Map([[1, 2n ** 60n]]));
  node.log.push(4);
  node.table.set("a", 5);
  const engine = server.engine();
  const values = [node, node.log, node.table, engine, server.engineView(engine)];
  expect(values.map((value) => JSON.stringify(value))).toEqual([
    '{"value":1,"next":[[1,"1152921504606846976"]],"log":[4],"table":{"a":5}}',
    "[4]",
    '{"a":5}',
    '"Module(kind=engine)"',
    '"A view of Module(kind=engine)"',
  ]);
  expect([new Blob(1), node.log, engine, disposed(), Scalar.float(2)].map(String)).toEqual([
    "server.Blob { name: 'blob' }",
    "ffi.List [ 4n ]",
    "Module(kind=engine)",
    "server.Node (disposed)",
    "Scalar(float64 2)",
  ]);
  expect(JSON.stringify(ring(1))).toContain('"next":["[Circular]"]');
  for (const value of values) expect(() => structuredClone(value)).toThrow("could not be cloned");
});

test("a chain of containers of any depth can be released", async () => {
  server.chain(300_000).dispose();
  const [list, dict] = [List.from([0]), Dict.from()];
  for (const drop of [() => list.set(0, 0), () => list.clear()]) {
    const head = server.chain(100_000);
    list.set(0, head);
    head.dispose();
    drop();
  }
  for (const drop of [() => dict.set("a", 0), () => dict.delete("a"), () => dict.clear()]) {
    const head = server.chain(100_000);
    dict.set("a", head);
    head.dispose();
    drop();
  }
  const chain = server.chain(300_000);
  const call = probe.typeKey.async(chain);
  chain.dispose();
  expect(await call).toBe("ffi.List");
});

test.each([
  ["new server.Blob", "new Promise(setImmediate)"],
  ["new server.Blob", "null"],
  ["server.headOfBlob", "new Promise(setImmediate)"],
])("large objects that requests drop do not pile up: %s, await %s", async (make, pause) => {
  const { stdout } = await runWithServer(`
    for (let request = 0; request < 40; request++) {
      ${make}(32 << 20);
      await ${pause};
    }
    console.log(server.mostBlobs());`);
  expect(parseInt(stdout)).toBeLessThan(15);
});

test("a second installed copy of the runtime shares the first one's classes and scopes", async () => {
  const copy = join(temporaryFolder(), "node_modules/@ffi-gen/runtime");
  mkdirSync(copy, { recursive: true });
  for (const name of ["package.json", "dist", "prebuilds"])
    cpSync(join(PROJECT_ROOT, "runtime", name), join(copy, name), { recursive: true });
  const { stdout, stderr } = await runWithServer(`
    import * as first from "@ffi-gen/runtime";
    import * as second from ${JSON.stringify(join(copy, "dist/index.mjs"))};
    console.log(first.Tensor === second.Tensor, second.withSignal(AbortSignal.abort(), server.checkSignals));`);
  expect(stdout + stderr).toBe("true true\n");
});

test("a CPU profile shows a call's time under the function's name", async () => {
  const folder = temporaryFolder();
  const flags = ["--cpu-prof", `--cpu-prof-dir=${folder}`, "--cpu-prof-name=profile"];
  await runWithServer("server.chain(300_000);", {}, flags);
  const { nodes } = JSON.parse(readFileSync(join(folder, "profile"), "utf8"));
  const own = nodes.filter(({ callFrame }) => callFrame.functionName === "server.chain");
  expect(own.reduce((sum, { hitCount }) => sum + hitCount, 0)).toBeGreaterThan(0);
});
