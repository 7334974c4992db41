// A serialised Relax executable, as TVM's src/runtime/vm/executable.cc writes it.
import { SCALAR_DTYPES } from "@ffi-gen/runtime/internal";
import { unreadable } from "../kernels/notation.js";
import type { ByteStream } from "./embedded-modules.js";

export type Constant =
  | { kind: "tensor"; dtype: string | undefined; shape: number[] }
  | { kind: "shape"; shape: number[] }
  | { kind: "dtype"; dtype: string | undefined }
  | { kind: "string"; text: string }
  | { kind: "number" };

export type Operand = Constant | { kind: "register" | "immediate" | "function"; value: number };

export type Instruction =
  | { op: "call"; callee: string; operands: Operand[]; target: number }
  | { op: "return"; register: number }
  | { op: "branch" };

export interface VmFunction {
  name: string;
  /** They are the first registers. */
  parameters: string[];
  /** Empty for a function that was compiled to machine code. */
  instructions: Instruction[];
}

export interface Bytecode {
  functions: VmFunction[];
  strings: string[];
}

const MAGIC = { first: 0xd225de2f4214151dn, withScopes: 0xd225de2f4214151en };
const VERSION = "0.14";
const PACKED_FUNCTION = 0;
const OPCODE = { call: 1, return: 2, goto: 3, if: 4 };
const TYPE_INDEX = { int: 1, float: 3, dtype: 5, string: 65, shape: 69, tensor: 70 };

export function readBytecode(stream: ByteStream): Bytecode {
  const magic = stream.bytes(8).readBigUInt64LE();
  if (magic !== MAGIC.first && magic !== MAGIC.withScopes) unreadable("this bytecode format");
  const version = stream.string();
  if (version !== VERSION) unreadable("the bytecode version", version);
  const table = stream.list(() => {
    const [kind, name] = [stream.int32(), stream.string()];
    const [start = 0, end = 0, count = 0] = Array.from(stream.words(4), Number);
    const parameters = stream.list(() => stream.string());
    if (kind !== PACKED_FUNCTION && parameters.length !== count) {
      unreadable("the parameters of", name);
    }
    return { kind, name, start, end, parameters };
  });
  if (magic === MAGIC.withScopes) stream.list(() => [stream.int64(), stream.string()]);
  const constants = stream.list(() => readConstant(stream));
  const [offsets, code] = [stream.words(), stream.words()];

  const readOperand = (word: bigint): Operand => {
    const value = Number(BigInt.asIntN(56, word));
    const kind = (["register", "immediate", "constant", "function"] as const)[Number(word >> 56n)];
    if (kind && kind !== "constant") return { kind, value };
    return (kind && constants[value]) ?? unreadable("an operand");
  };
  const readInstruction = (offset: bigint): Instruction => {
    const at = Number(offset);
    const [op, target = 0, callee = 0, count = 0] = Array.from(code.subarray(at, at + 4), Number);
    if (op === OPCODE.goto || op === OPCODE.if) return { op: "branch" };
    if (op === OPCODE.return) return { op: "return", register: target };
    if (op !== OPCODE.call) unreadable("an instruction");
    const operands = Array.from(code.subarray(at + 4, at + 4 + count), readOperand);
    return { op: "call", callee: table[callee]?.name ?? unreadable("a call"), operands, target };
  };
  return {
    functions: table
      .filter(({ kind }) => kind !== PACKED_FUNCTION)
      .map(({ name, parameters, start, end }) => ({
        name,
        parameters,
        instructions: Array.from(offsets.subarray(start, end), readInstruction),
      })),
    strings: constants.flatMap((each) => (each.kind === "string" ? each.text : [])),
  };
}

function readConstant(stream: ByteStream): Constant {
  switch (stream.int32()) {
    case TYPE_INDEX.tensor: {
      // A magic number, a reserved word and the device.
      stream.skip(24);
      const [rank, dtype] = [stream.int32(), readDType(stream)];
      const shape = Array.from(stream.words(rank), Number);
      stream.skip(stream.int64());
      return { kind: "tensor", dtype, shape };
    }
    case TYPE_INDEX.shape:
      return { kind: "shape", shape: Array.from(stream.words(), Number) };
    case TYPE_INDEX.dtype:
      return { kind: "dtype", dtype: readDType(stream) };
    case TYPE_INDEX.string:
      return { kind: "string", text: stream.string() };
    case TYPE_INDEX.int:
    case TYPE_INDEX.float:
      stream.skip(8);
      return { kind: "number" };
    default:
      return unreadable("a constant");
  }
}

function readDType(stream: ByteStream): string | undefined {
  const bytes = stream.bytes(4);
  const fields = [bytes.readUInt8(0), bytes.readUInt8(1), bytes.readUInt16LE(2)].join();
  return [...SCALAR_DTYPES].find(([, known]) => known.join() === fields)?.[0];
}
