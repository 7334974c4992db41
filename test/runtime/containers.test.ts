import { inspect } from "node:util";
import { Dict, List, liveNativeObjects } from "@ffi-gen/runtime";
import { t } from "@ffi-gen/runtime/v1";
import fc from "fast-check";
import { expect, test } from "vitest";
import { probe } from "./probe.js";

test.each([0, 1, 127, 128, 129, 256, 1000, 300_000])("an array of %i crosses whole", (length) => {
  const values = Array.from({ length }, (_, index) => index);
  expect(probe.echoAs(t.array(t.int32))(values).join()).toBe(values.join());
  expect(probe.echoAs(t.shape)(values).join()).toBe(values.join());
});

test("long containers nest", () => {
  const rows = Array.from({ length: 200 }, (_, row) =>
    Array.from({ length: 200 }, (_, column) => `row ${row}, ${column}`),
  );
  expect(probe.echo(rows)).toEqual(rows);
});

test("a map takes a Map or a record, and keeps __proto__ as a key", () => {
  const echo = probe.echoAs(t.map(t.string, t.int32));
  const expected = new Map([
    ["__proto__", 1],
    ["b", 2],
  ]);
  expect(echo(expected)).toEqual(expected);
  expect(echo(JSON.parse('{"__proto__": 1, "b": 2}'))).toEqual(expected);
  expect(() => echo(new Date())).toThrow("got an instance of Date");
});

test("a mismatch deep inside names its path", () => {
  const echo = probe.echoAs(t.map(t.string, t.array(t.tuple(t.int8, t.string))));
  expect(() =>
    echo({
      rows: [
        [1, "a"],
        [300, "b"],
      ],
    }),
  ).toThrow('parameter value["rows"][1][0] must be an int8');
  expect(() => echo({ rows: [[1]] })).toThrow("must be an array of 2, got an array of 1");
});

test("a variant of containers chooses by their elements, both ways", () => {
  const echo = probe.echoAs(t.variant(t.array(t.int32), t.array(t.string), t.void));
  const texts = Array.from({ length: 200 }, String);
  expect([echo([1]), echo(texts), echo(null)]).toEqual([[1], texts, null]);
  expect(() => echo([...Array(200).fill(1), "a"])).toThrow("value[200]");
  expect(liveNativeObjects()).toBe(0);
});

test("a List is live, and a plain array is copied", () => {
  using list = probe.echoAs(t.list(t.int64))([1, 2]);
  probe.append(list, 3);
  list.set(0, 10);
  list.insert(1, 15);
  expect([list.length, list.get(3), list.remove(2), list.pop(), [...list]]).toEqual([
    4,
    3n,
    2n,
    3n,
    [10n, 15n],
  ]);
  expect(() => list.get(2)).toThrow(RangeError);
  expect(() => list.push("x")).toThrow("List.push: parameter value must be an int64");
  const plain = [1];
  probe.append(plain, 2);
  expect(plain).toEqual([1]);
});

test("a Dict is live", () => {
  using dict = Dict.from({ a: 1 });
  using same = probe.echo(dict);
  same.set("b", "two");
  expect([dict.sameAs(same), dict.size, dict.get("b"), dict.get("c")]).toEqual([
    true,
    2,
    "two",
    undefined,
  ]);
  expect([dict.delete("a"), dict.delete("a"), [...same]]).toEqual([true, false, [["b", "two"]]]);
});

test("console.log shows an object's fields and a container's content", () => {
  using counter = new probe.Counter(3);
  expect(inspect(counter)).toBe("probe.Counter { count: 3n }");
  using list = List.from([1.5, "a"]);
  expect(inspect(list)).toBe("ffi.List [ 1.5, 'a' ]");
});

test("a List that holds itself can be passed", () => {
  using list = List.from([1]);
  list.push(list);
  expect(probe.typeKey(list)).toBe("ffi.List");
  list.clear();
});

test("random nested values round-trip through C++", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { depthSize: "medium" },
      fc.constant(null),
      fc.boolean(),
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      fc.double().filter((number) => !Number.isSafeInteger(number) || Object.is(number, -0)),
      fc.string({ unit: "binary" }),
      fc.uint8Array(),
      fc.array(tie("value")),
      fc
        .uniqueArray(fc.tuple(fc.oneof(fc.string(), fc.bigInt(-9n, 9n)), tie("value")), {
          selector: ([key]) => key,
        })
        .map((entries) => new Map(entries)),
    ),
  }));
  fc.assert(
    fc.property(value, (given) => {
      expect(probe.echo(given)).toEqual(given);
      expect(probe.apply((inner) => inner, given)).toEqual(given);
    }),
    { seed: 20260101, numRuns: 500 },
  );
  expect(liveNativeObjects()).toBe(0);
});

test("a variant reads a map with the second of two map types", () => {
  const echo = probe.echoAs(t.variant(t.map(t.string, t.int32), t.map(t.string, t.string)));
  expect(echo({ key: "text" })).toEqual(new Map([["key", "text"]]));
});

test("Dict.from copies a live Dict too", () => {
  const first = Dict.from({ a: 1 });
  const second = Dict.from(first).set("b", 2);
  expect([first.size, second.size]).toEqual([1, 2]);
});
