import { getEventListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import { inspect } from "node:util";
import { Dict, List, Module, withSignal } from "@ffi-gen/runtime";
import { describe, expect, test } from "vitest";
import { liveAfterCollecting, probe, thrownBy } from "./probe.js";
import { newGate, runWithServer, server, untilReached } from "./server.js";

const { Node } = server;

/**
 * Whether the second call starts while the first is running. A third call that shares nothing is
 * behind the second in the pool's queue, so once that one has run, the second was not merely slow.
 */
async function overlap(first, second) {
  const [gate, controller] = [newGate(), new AbortController()];
  const running = first(gate);
  await untilReached(gate);
  const started = withSignal(controller.signal, () => second(gate)).then(
    () => true,
    (error) => (error === controller.signal.reason ? false : error),
  );
  await server.reached.async(gate);
  controller.abort();
  server.open(gate);
  await running;
  return started;
}

const owning = (next) => Object.assign(new Node(0), { next });
const holding = (value) => (gate) => server.pass.async(gate, value);

describe("asynchronous forms", () => {
  test("methods, overloads and statics have them", async () => {
    const node = new Node(1);
    expect(await node.async.add(2, 3)).toBe(7n);
    expect(await node.async.either(1, 1)).toBe(8n);
    expect(await Node.minus.async(5, 3)).toBe(2n);
    await expect(node.async.add(1)).rejects.toThrow(
      "server.Node.add(a, b) expects 2 arguments, got 1",
    );
    await expect(node.async.either(1)).rejects.toThrow("No overload fits");
  });

  test("a factory's module has its functions, and disposing of it releases them", async () => {
    const before = await liveAfterCollecting();
    const [engine, gate] = [server.engine(), newGate()];
    server.open(gate);
    expect(engine).toBeInstanceOf(Module);
    engine.pass(gate);
    await engine.async.pass(gate);
    await engine.pass.async(gate);
    expect(server.reached(gate)).toBe(3);
    engine.dispose();
    expect(await liveAfterCollecting()).toBe(before);
  });

  test("a rejection's stack shows the caller, and a callback's error keeps its own", async () => {
    const theCaller = (call) => call();
    const stackOf = (call) => theCaller(call).catch((error) => error.stack);
    expect(await stackOf(() => probe.raise.async("ValueError", "late"))).toMatch(
      /^FfiError: late\n.*Raise.*theCaller/s,
    );
    expect(await stackOf(() => probe.halve.async(1))).toContain("theCaller");
    expect(await stackOf(() => new Node(1).async.add())).toContain("theCaller");
    const own = new Error("own");
    const { stack } = own;
    const throwOwn = () => {
      throw own;
    };
    expect(await stackOf(() => probe.apply.async(throwOwn))).toBe(stack);
  });
});

describe("calls that share an object", () => {
  test("run in order", async () => {
    const [list, wanted] = [List.from(), Array.from({ length: 20 }, (_, index) => BigInt(index))];
    await Promise.all(wanted.map(() => server.append.async(list)));
    expect(list.toArray()).toEqual(wanted);
  });

  const node = new Node(0);
  const list = List.from([node]);
  const engine = server.engine();
  test.each([
    ["an object", holding(node), holding(node)],
    ["a method's object", (gate) => node.async.pass(gate), holding(probe.echo(node))],
    ["an object in a Map in an array", holding([{ key: node }]), holding(node)],
    ["an object in a List", holding(list), holding(node)],
    ["an object in a field", holding(owning(node)), holding(owning(node))],
    ["a List in an array in a field", holding(owning([list])), holding(list)],
    ["a List field", holding(node), holding(node.log)],
    ["a Dict field", holding(node.table), holding(node)],
    [
      "a module",
      (gate) => engine.async.pass(gate),
      (gate) => engine.getFunction("pass").async(gate),
    ],
    ["a module and its function", holding(engine), holding(engine.pass)],
  ])("do not overlap: %s", async (_, first, second) => {
    expect(await overlap(first, second)).toBe(false);
  });

  const blob = new server.Blob(1);
  test.each([
    ["different objects", holding(node), holding(new Node(0))],
    ["different modules", holding(engine), (gate) => server.engine().async.pass(gate)],
    ["a thread-safe class", holding(blob), holding(blob)],
    ["a thread-safe function", holding(node), (gate) => server.passUnheld.async(gate, node)],
  ])("others do: %s", async (_, first, second) => {
    expect(await overlap(first, second)).toBe(true);
  });

  test.each([
    ["the List", (gate) => server.pass.async(gate, list)],
    ["its element too", (gate) => node.async.passWith(gate, list)],
  ])("a queued call holds what is in a List, behind a call that has %s", async (_, earlier) => {
    const [first, second] = [newGate(), newGate()];
    const calls = [earlier(first), server.pass.async(second, list)];
    server.open(first);
    await untilReached(second);
    const controller = new AbortController();
    const third = withSignal(controller.signal, () => node.async.pass(first));
    await server.reached.async(first);
    controller.abort("dropped");
    await expect(third).rejects.toBe("dropped");
    server.open(second);
    await Promise.all(calls);
  });

  test("a plain call does not wait, but cannot touch a List or Dict that is held", async () => {
    const [owner, dict, gate] = [new Node(1), Dict.from({ a: 1 }), newGate()];
    const { log } = owner;
    const call = server.pass.async(gate, [owner, dict]);
    expect(owner.add(1, 1)).toBe(2n);
    const touches = [
      () => log.length,
      () => log.push(1),
      () => [...log],
      () => server.append(log),
      () => probe.echo([log]),
      () => dict.get("a"),
      () => dict.toMap(),
    ];
    for (const touch of touches) expect(touch).toThrow("in use by an asynchronous call");
    expect(inspect(log)).toBe("ffi.List (in use by an asynchronous call)");
    server.open(gate);
    await call;
    for (const touch of touches) touch();
  });

  test("the holder's own callback may touch it", async () => {
    const held = List.from([1]);
    expect(await server.visit.async(held, () => held.length)).toBe(1n);
  });
});

describe("the pool", () => {
  test("grows, so that blocked calls do not starve the one that frees them", async () => {
    const gate = newGate();
    const blocked = Array.from({ length: 100 }, () => server.pass.async(gate));
    await untilReached(gate, 100);
    await server.open.async(gate);
    expect(await Promise.all(blocked)).toHaveLength(100);
  });

  test("stops at FFI_GEN_MAX_THREADS, which must be a number", async () => {
    const program = `
      import { withSignal } from "@ffi-gen/runtime";
      const controller = new AbortController();
      const calls = withSignal(controller.signal, () => [1, 2, 3, 4, 5].map(() => server.pass.async("g")));
      const outcomes = Promise.allSettled(calls);
      await Promise.race([outcomes, (async () => {
        while (server.reached("g") < 2) await new Promise((resolve) => setTimeout(resolve, 50).unref());
      })()]);
      controller.abort("dropped");
      server.open("g");
      console.log((await outcomes).map(({ reason = "ran" }) => reason).join());`;
    const withLimit = async (limit) =>
      (await runWithServer(program, { FFI_GEN_MAX_THREADS: limit })).stdout;
    expect(await withLimit("2")).toBe("ran,ran,dropped,dropped,dropped\n");
    expect(await withLimit("many")).toContain("RangeError: FFI_GEN_MAX_THREADS must be");
  });
});

describe("signals", () => {
  test("an aborted signal rejects asynchronous calls at once, and plain calls see it", async () => {
    const signal = AbortSignal.abort("why");
    await withSignal(signal, async () => {
      await setImmediate();
      await expect(server.checkSignals.async()).rejects.toBe("why");
      expect(server.checkSignals()).toBe(true);
      expect(withSignal(new AbortController().signal, server.checkSignals)).toBe(true);
    });
    expect([server.checkSignals(), await server.checkSignals.async()]).toEqual([false, false]);
  });

  test("a running call stops with the reason, and other tasks' calls go on", async () => {
    const [mine, theirs] = [new AbortController(), new AbortController()];
    const other = withSignal(theirs.signal, () => server.poll.async(() => undefined));
    const call = withSignal(mine.signal, () => server.poll.async(() => mine.abort("mine")));
    await expect(call).rejects.toBe("mine");
    theirs.abort("theirs");
    await expect(other).rejects.toBe("theirs");
    const plain = new AbortController();
    const poll = () => server.poll(() => plain.abort("plain"));
    expect(thrownBy(() => withSignal(plain.signal, poll))).toBe("plain");
  });

  test("dropped calls free their place and their arguments, and leave no listener", async () => {
    const before = await liveAfterCollecting();
    {
      using list = List.from();
      const [gate, controller] = [newGate(), new AbortController()];
      const first = server.pass.async(gate, list);
      const dropped = withSignal(controller.signal, () =>
        Array.from({ length: 20 }, () => server.visit.async(list, () => list.push(9))),
      );
      const last = server.append.async(list);
      expect(getEventListeners(controller.signal, "abort")).toHaveLength(1);
      controller.abort();
      for (const { reason } of await Promise.allSettled(dropped))
        expect(reason).toBe(controller.signal.reason);
      expect(getEventListeners(controller.signal, "abort")).toHaveLength(0);
      server.open(gate);
      await Promise.all([first, last]);
      expect(list.toArray()).toEqual([0n]);
    }
    expect(await liveAfterCollecting()).toBe(before);
  });

  test("withSignal takes a signal or undefined", () => {
    expect(withSignal(undefined, () => 1)).toBe(1);
    expect(() => withSignal(new AbortController(), () => 1)).toThrow(
      "withSignal: parameter signal must be an AbortSignal, got an instance of AbortController",
    );
  });

  test("running calls see Ctrl-C, which still reaches the program's listener or ends it", async () => {
    const { stdout, signal } = await runWithServer(`
      const listen = () => new Promise((resolve) => process.once("SIGINT", resolve));
      const alive = setInterval(() => {}, 1000);
      let heard = listen();
      try { server.interruptAndPoll(); } catch (error) { console.log(error.kind); }
      console.log(await heard, server.checkSignals());
      heard = listen();
      await server.poll.async(() => void process.kill(process.pid, "SIGINT")).catch((error) => console.log(error.message));
      console.log(await heard, await server.checkSignals.async());
      server.interruptAndPoll();`);
    expect([stdout, signal]).toEqual([
      "KeyboardInterrupt\nSIGINT false\nserver.poll was interrupted by Ctrl-C.\nSIGINT false\n",
      "SIGINT",
    ]);
  });
});

describe("a background thread's callback", () => {
  // Each in a process of its own, so that they wait side by side.
  const outcomeDuring = async (how) => {
    const { stdout, stderr } = await runWithServer(`
      server.startBackground(() => "ran");
      server.block(${JSON.stringify(how)});
      console.log(await server.finishBackground.async());`);
    return stdout + stderr;
  };

  test.concurrent.for(["sleep", "join another", "await another", "await a process"])(
    "waits out a blocking call that does not wait for it: %s",
    async (how, { expect }) => expect(await outcomeDuring(how)).toBe("ran\n"),
  );

  test.concurrent.for(["join", "mutex", "future"])(
    "fails when the blocking call waits for it: %s",
    async (how, { expect }) => expect(await outcomeDuring(how)).toMatch(/^Deadlock: .*\.async\(\)/),
  );
});
