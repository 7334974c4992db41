import { inspect } from "node:util";
import {
  getGlobalFunction,
  listGlobalFunctions,
  liveNativeObjects,
  registerGlobalFunction,
  removeGlobalFunction,
} from "@ffi-gen/runtime";
import { t } from "@ffi-gen/runtime/v1";
import { expect, test } from "vitest";
import { floats, liveAfterCollecting, probe, thrownBy } from "./probe.js";

const throwing = (thrown) => () => {
  throw thrown;
};

test("a callback's own calls leave the outer call's arguments whole", () => {
  const factorial = (n) => (n === 0n ? 1n : n * probe.apply(factorial, probe.int64(n - 1n)));
  expect(probe.apply(factorial, 10)).toBe(3628800n);
  expect(probe.sumAfter(floats(1, 2), () => void probe.sum(floats(50)))).toBe(3);
});

test("a typed callback converts both ways, and its result is checked", () => {
  const wrap = probe.echoAs(t.callback([t.int32, t.string], t.array(t.int8)));
  expect(wrap((count, text) => [count, text.length])(3, "four")).toEqual([3, 4]);
  expect(() => wrap(() => [1000])(0, "")).toThrow("A callback: the result[0] must be an int8");
});

test.each([[new RangeError("mine")], ["text"], [0], [null], [undefined], [{ code: 1 }]])(
  "%s thrown in a callback comes back as itself",
  async (thrown) => {
    expect(thrownBy(() => probe.apply(() => probe.apply(throwing(thrown))))).toBe(thrown);
    await expect(probe.apply.async(throwing(thrown))).rejects.toBe(thrown);
  },
);

test("C++ sees a JS error's name and message, and a native error keeps its kind through JS", () => {
  expect(probe.try(throwing(new SyntaxError("bad")))).toBe("SyntaxError: bad");
  expect(probe.try(() => probe.raise("KeyError", "lost"))).toBe("KeyError: lost");
});

test("runaway recursion is an error, after which calls work", () => {
  const recurse = () => probe.apply(recurse);
  expect(recurse).toThrow(/nest more than|call stack/);
  expect(probe.apply(() => 1.5)).toBe(1.5);
});

test("a native function is callable, passable and disposable", async () => {
  const addTwo = probe.adder(2);
  expect([
    addTwo(1),
    await addTwo.async(2),
    probe.apply(addTwo, 3),
    probe.apply(probe.int32, 4),
  ]).toEqual([3, 4, 5n, 4n]);
  addTwo.dispose();
  expect(() => addTwo(1)).toThrow("disposed");
  expect(() => probe.apply(addTwo, 1)).toThrow("disposed");
});

test("a view that a callback borrows works inside it and nowhere else", () => {
  let escaped;
  const sum = probe.lend(floats(1, 2), (view) => {
    escaped = view;
    expect(() => probe.exchange(view)).toThrow("clone() it");
    expect(() => view.slice(0)).toThrow("clone() it");
    expect([...view.clone().toTypedArray()]).toEqual([1, 2]);
    return probe.sum(view);
  });
  expect(sum).toBe(3n);
  expect(() => probe.sum(escaped)).toThrow("disposed");
});

test("a borrowed view cannot be stored in a typed List or Dict", () => {
  const list = probe.echoAs(t.list(t.tensor))([floats(1)]);
  const dict = probe.echoAs(t.dict(t.tensor, t.optional(t.tensor)))(new Map());
  const stores = [
    (view) => list.push(view),
    (view) => list.set(0, view),
    (view) => list.insert(0, { __tvm_ffi_object__: () => view }),
    (view) => dict.set(view, null),
    (view) => dict.set(floats(1), view),
  ];
  for (const store of stores) expect(() => probe.lend(floats(2), store)).toThrow("clone() it");
  expect([list.length, dict.size]).toEqual([1, 0]);
});

test("a borrowed view that is disposed of while it is an argument lasts for that call", () => {
  const sum = probe.lend(floats(1, 2), (view) => {
    const source = floats(3, 4);
    const disposeOfView = () => {
      const before = liveNativeObjects();
      view.dispose();
      expect(liveNativeObjects()).toBe(before);
      return source;
    };
    view.copyFrom({ __tvm_ffi_object__: disposeOfView });
    return probe.sum(source);
  });
  expect(sum).toBe(7n);
});

test("showing a borrowed view does not trust its methods", () => {
  const show = (view) => inspect(Object.assign(view, { clone: () => 5 }));
  expect(probe.lend(floats(1), show)).toBe("Tensor(shape=[1], dtype=float32, device=cpu)");
});

test("a callback on a native thread runs on the JS thread, or fails if that is blocked", async () => {
  expect(await probe.tryOnThread.async(() => "ran")).toBe("ran");
  expect(probe.tryOnThread(() => "ran")).toMatch(/^RuntimeError: .*blocked in a native call/);
});

test("a callback and a buffer can be released on a native thread", async () => {
  const before = await liveAfterCollecting();
  probe.exchange([() => 1, new Float32Array(4)]);
  expect(liveNativeObjects()).toBe(before + 2);
  probe.dropOnThread();
  expect(await liveAfterCollecting()).toBe(before);
});

test("a JS function can be a global", () => {
  registerGlobalFunction("test.double", (value) => 2n * value);
  expect(getGlobalFunction("test.double")(4)).toBe(8n);
  expect(() => registerGlobalFunction("test.double", () => 0)).toThrow("already registered");
  registerGlobalFunction("test.double", () => "replaced", { override: true });
  expect(getGlobalFunction("test.double")()).toBe("replaced");
  removeGlobalFunction("test.double");
  expect(listGlobalFunctions()).not.toContain("test.double");
  expect(() => getGlobalFunction("test.double")).toThrow("No global function test.double");
});

test("an asynchronous call leaves the event loop free, and host calls run side by side", async () => {
  const slow = probe.takeTicket.async(1000);
  expect(await probe.takeTicket.async(0)).toBeLessThan(await slow);
  await expect(probe.raise.async("ValueError", "later")).rejects.toMatchObject({
    kind: "ValueError",
  });
});

test("a callback that the callee kept is not mistaken for a later one", () => {
  probe.exchange([() => "kept"]);
  expect(probe.apply(() => "later")).toBe("later");
  const [first, second] = probe.echo([() => "first", () => "second"]);
  expect([probe.exchange(null)[0](), first(), second()]).toEqual(["kept", "first", "second"]);
});

test("a typed parameter's callback can be kept, returned, nested or left over from a rejected call", async () => {
  const echo = probe.echoAs(t.function);
  const before = await liveAfterCollecting();
  probe.try(() => "makes the trampoline");
  {
    using first = echo(() => "first");
    expect(probe.try(() => probe.try(() => "inner"))).toBe("inner");
    using second = echo(() => "second");
    expect([first(), second(), probe.try(() => "third")]).toEqual(["first", "second", "third"]);
  }
  const both = probe.streamsAs({ a: t.function, b: t.function, count: t.int32 });
  const nothing = () => undefined;
  expect(() => both(nothing, nothing, 1)).not.toThrow();
  const afterCallback = probe.streamsAs({ callback: t.function, tensor: t.tensor });
  expect(() => afterCallback(nothing, 1)).toThrow("parameter tensor must be");
  expect(liveNativeObjects()).toBe(before);
});

test("calls survive a stack that is full at any point in them", () => {
  const tensor = floats(1, 2);
  const work = () => {
    probe.try(() => probe.halve(1));
    return [
      probe.dtypeName("int8x2"),
      probe.sumAfter(tensor, () => void probe.echo(["a longer string"])),
    ];
  };
  // Overflows, then tries again one frame higher each time.
  const atTheEdge = () => {
    try {
      return atTheEdge();
    } catch {
      return work();
    }
  };
  expect(atTheEdge()).toEqual(["int8x2", 3]);
  expect(work()).toEqual(["int8x2", 3]);
});
