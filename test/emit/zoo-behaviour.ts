import { FfiObject, Stream, Tensor, withStream } from "@ffi-gen/runtime";
import { expect, test } from "vitest";
import type * as Zoo from "./fixtures/frozen-0.1.0/index.js";
import { ZOO_RECENT } from "./zoo.js";

/** What an SDK of fixtures/zoo.cc must do, whether it was emitted now or long ago. */
export function testZoo(sdk: typeof Zoo) {
  const { zoo, odd } = sdk;

  test("functions take and return values", async () => {
    const values = Float32Array.of(1, 2);
    sdk.scale(values, 2);
    await sdk.scale.async(values, 10);
    expect([...values]).toEqual([20, 40]);
    expect([zoo.count({ cat: 1, dog: 2 }), zoo.count(new Map(), 5)]).toEqual([2n, 5n]);
    expect(zoo.apply((n) => n + 1)).toBe(21);
    expect(zoo.pair(["a"])).toEqual(["a", true]);
    expect(zoo.last(1, "two")).toBe("two");
  });

  test("a wrong argument names the function and the parameter", () => {
    expect(() => zoo.hatch(1 as never)).toThrow(/zoo\.hatch.*name/);
  });

  test("a call runs on the stream of its scope", () => {
    const tensor = Tensor.fromPointer({ data: 64n, shape: [1], dtype: "int8", device: "cuda:1" });
    const stream = Stream.fromHandle(0x70n, "cuda:1");
    expect(withStream(stream, () => zoo.stream_of(tensor))).toBe(0x70n);
  });

  test("a class has a constructor, fields, methods and statics", () => {
    const rex = new zoo.Animal("Rex", 4);
    rex.leg_count = 3;
    expect([rex.name, rex.leg_count, rex.greet()]).toEqual(["Rex", 3n, "I am Rex"]);
    expect(() => Object.assign(rex, { name: "Max" })).toThrow(TypeError);
    expect(zoo.Animal.capacity()).toBe(100n);
    expect(rex).toBeInstanceOf(FfiObject);
    expect(rex).not.toBeInstanceOf(zoo.Bird);
    expect(() => zoo.Animal.count_legs(new zoo.Keeper() as never)).toThrow(TypeError);
  });

  test("one name is a class, a function and a namespace", async () => {
    const cat = zoo.Animal("Tom");
    expect(cat).toBeInstanceOf(zoo.Animal);
    expect(zoo.Animal.count_legs(cat)).toBe(4n);
    expect((await zoo.Animal.async("Kit"))?.name).toBe("Kit");
  });

  test("a result has its most derived class, and a null reference is null", () => {
    expect(zoo.hatch("Tweety")).toBeInstanceOf(zoo.Bird);
    expect(zoo.nobody()).toBeNull();
  });

  test("a child redeclares members, and its parent's method stays callable", () => {
    const bird = new zoo.Bird("Tweety");
    expect([bird.tag, new zoo.Animal("Rex", 4).tag]).toEqual(["blue", 7n]);
    expect([bird.greet(3), bird.greet()]).toEqual([6n, "I am Tweety"]);
    expect(zoo.Bird.capacity("May")).toBe("many in May");
  });

  test.runIf(ZOO_RECENT)(
    "the constructor made from fields takes places, names and defaults",
    () => {
      const sizes = ({ width, height, label }: Zoo.zoo.Cage) => [width, height, label];
      expect(sizes(new zoo.Cage(1))).toEqual([1, 2.5, "none"]);
      expect(sizes(new zoo.Cage(1, 3))).toEqual([1, 3, "none"]);
      expect(sizes(new zoo.Cage(1, undefined, { label: "a" }))).toEqual([1, 2.5, "a"]);
      expect(sizes(new zoo.Cage({ height: 4, width: 2 }))).toEqual([2, 4, "none"]);
    },
  );

  test("overloads are chosen by their arguments", () => {
    const keeper = new zoo.Keeper();
    expect([keeper.feed("hay"), keeper.feed(2, 3)]).toEqual(["fed hay", 6n]);
  });

  test("a C++ enum", () => {
    expect(zoo.other_diet(zoo.Diet.kMeat)).toBe(zoo.Diet.kPlants);
    expect(zoo.Diet[zoo.Diet.kMeat]).toBe("kMeat");
  });

  test.runIf(ZOO_RECENT)("a reflected enum", () => {
    expect(zoo.Season.Summer).toBeInstanceOf(zoo.Season);
    expect(zoo.Season.Summer.sameAs(zoo.Season.Winter)).toBe(false);
  });

  test("a module is viewed through its typed functions", () => {
    expect(sdk.modules.gate(zoo.open_gate()).ticket_price(2)).toBe(25);
  });

  test("every awkward name reaches its own function", () => {
    const members = ["name", "length", "async", "__proto__", "constructor", "default", "then"];
    expect(members.map((name) => odd[name as "name"]())).toEqual(members);
    expect([odd(), odd['a+b "*/ ${c} {{d}}']()]).toEqual(["odd", "text"]);
    expect([sdk["x86-64"](), sdk.delete()]).toEqual(["x86-64", "delete"]);
    expect([sdk.default_(), sdk.then_(), sdk.load_()]).toEqual(["default", "then", "load"]);
    expect(new zoo.Animal("Rex", 4).dispose_()).toBe(4n);
  });
}
