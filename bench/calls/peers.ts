// The other ways to call the same functions from Node.
import { createRequire } from "node:module";
import { join } from "node:path";
import koffi from "koffi";
import type { Built } from "./build.js";

/** The variables that a timed statement sees. */
export type Scope = Record<string, unknown>;

interface Addresses {
  functions: Record<"nop" | "add" | "tensors", bigint>;
  tensors: bigint[];
}

type Memory = Uint8Array | bigint;
type FunctionCall = (self: bigint, cells: Memory, count: number, result: Memory) => unknown;

interface NodeFfi {
  getRawPointer(buffer: ArrayBuffer): bigint;
  dlopen(path: string, definitions: object): { functions: { TVMFFIFunctionCall: FunctionCall } };
}

const require = createRequire(import.meta.url);
const [INT, TENSOR] = [1, 70];

/** The best case for a general FFI: cells that are reused, and no check of any argument. */
function overFunctionCall(
  call: FunctionCall,
  { functions, tensors: [a, b, c] }: Addresses,
  addressOf?: (buffer: ArrayBuffer) => bigint,
): Scope {
  const buffer = new ArrayBuffer(64);
  const [words, longs] = [new Int32Array(buffer), new BigInt64Array(buffer)];
  const address = addressOf?.(buffer);
  const [cells, result] = address
    ? [address + 16n, address]
    : [new Uint8Array(buffer, 16), new Uint8Array(buffer, 0, 16)];
  const put = (cell: number, tag: number, payload: bigint): void => {
    words[4 * cell] = tag;
    longs[2 * cell + 1] = payload;
  };
  const finish = (self: bigint, count: number): bigint | undefined => {
    words[0] = 0;
    if (call(self, cells, count, result) !== 0) throw new Error("The call failed.");
    return words[0] === INT ? longs[1] : undefined;
  };
  const bench = {
    nop: () => finish(functions.nop, 0),
    add(x: number, y: number) {
      put(1, INT, BigInt(x));
      put(2, INT, BigInt(y));
      return finish(functions.add, 2);
    },
    tensors(x: bigint, y: bigint, z: bigint) {
      put(1, TENSOR, x);
      put(2, TENSOR, y);
      put(3, TENSOR, z);
      return finish(functions.tensors, 3);
    },
  };
  return { bench, a, b, c };
}

function loadNodeFfi(): NodeFfi | undefined {
  try {
    return require("node:ffi") as NodeFfi;
  } catch {
    return undefined;
  }
}

/** `node:ffi` is left out on a Node that lacks it. */
export function loadPeers(
  { addon, tvmFfi }: Built,
  addresses: Addresses,
): { empty: () => void; nopAsync: () => Promise<void>; peers: Map<string, Scope> } {
  const plain = require(addon) as {
    empty: () => void;
    nopAsync: () => Promise<void>;
    wrap: (address: bigint) => object;
  };
  const [a, b, c] = addresses.tensors.map(plain.wrap);
  const library = join(tvmFfi, "lib/libtvm_ffi.so");
  const viaKoffi = koffi
    .load(library)
    .func("int TVMFFIFunctionCall(uint64_t, void*, int, void*)") as FunctionCall;
  const peers = new Map<string, Scope>([
    ["hand-written addon", { bench: plain, a, b, c }],
    ["koffi", overFunctionCall(viaKoffi, addresses)],
  ]);
  const signature = { arguments: ["pointer", "pointer", "i32", "pointer"], return: "i32" };
  const nodeFfi = loadNodeFfi();
  if (nodeFfi) {
    const { functions } = nodeFfi.dlopen(library, { TVMFFIFunctionCall: signature });
    // It takes an address in a third of the time of a typed array.
    peers.set(
      "node:ffi",
      overFunctionCall(functions.TVMFFIFunctionCall, addresses, nodeFfi.getRawPointer),
    );
  }
  return { empty: plain.empty, nopAsync: plain.nopAsync, peers };
}
