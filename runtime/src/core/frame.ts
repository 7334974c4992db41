// The memory that is shared with the addon; native/call/frame.h describes the same layout. Positions
// count 32-bit words, and a value is a cell of four: tag, length, and the halves of its payload.

export const CELL = 4;
export const STACK_START = 1024;
export const NURSERY_SIZE = 256;
export const CHUNK_CELLS = 128;
/** The most cells that a specialised frame may have before its arrays. */
export const MOST_INLINE_CELLS = 400;
export const LONGEST_INLINE_ARRAY = 512;
export const STACK_LIMIT = 256 * 1024;
/** Room above the limit for a specialised call, which checks no bounds. */
const STACK_SLACK = 4096;

/** The header's words. */
export const TOP = 0;
export const TEMPORARIES = 1;
export const SPILLED = 2;
export const DEFERRED = 3;
export const LAST_DEVICE = 4;
export const CALLBACK_FRAME = 5;
export const FRAME_ADDRESS = 6;
export const RELEASED_OBJECT = 8;
export const NURSERY = 10;

/** A call frame's words, from its start. The function's address comes first. */
export const COUNTS = 2;
export const STREAM_COUNT = 3;
/** A bit of that word: the function launches nothing on the memory of its arguments. */
export const PASSIVE = 1 << 16;
/** In a callback's frame, which has no streams: whether another thread made the call. */
export const IS_POSTED = 3;
export const RESULT = 4;
export const ARGUMENTS = 8;

export const enum Tag {
  /** As `InlineContainer`, with packed int32s or float64s for elements. */
  InlineFloats = -5,
  InlineIntegers = -4,
  /** A typed array among the call's operands. The length word is its index, the payload its dtype. */
  InlineTypedArray = -3,
  /** The length word is the container's tag, the payload its first element's word and their count. */
  InlineContainer = -2,
  Raised = -1,
  None = 0,
  Int = 1,
  Bool = 2,
  Float = 3,
  Pointer = 4,
  DataType = 5,
  Device = 6,
  TensorPointer = 7,
  RawString = 8,
  BytesPointer = 9,
  SmallString = 11,
  SmallBytes = 12,
  Object = 64,
  String = 65,
  Bytes = 66,
  Error = 67,
  Function = 68,
  Shape = 69,
  Tensor = 70,
  Array = 71,
  Map = 72,
  Module = 73,
  List = 75,
  Dict = 76,
  BigInt = 78,
}

export const sharedBuffer = new ArrayBuffer(4 * (STACK_LIMIT + STACK_SLACK));
export const bytes = new Uint8Array(sharedBuffer);
export const words = new Int32Array(sharedBuffer);
export const reals = new Float64Array(sharedBuffer);
export const longs = new BigInt64Array(sharedBuffer);
words[TOP] = STACK_START;

export function word(at: number): number {
  return words[at] as number;
}

export function tagAt(cell: number): Tag {
  return words[cell] as Tag;
}

/** The index of a cell's payload in `reals` and `longs`. */
export function payloadOf(cell: number): number {
  return (cell >> 1) + 1;
}

export function longAt(cell: number): bigint {
  return longs[payloadOf(cell)] as bigint;
}

export function putCell(cell: number, tag: Tag, low: number, high: number): void {
  words[cell] = tag;
  words[cell + 1] = 0;
  words[cell + 2] = low;
  words[cell + 3] = high;
}

export function putLong(cell: number, tag: Tag, value: bigint): void {
  putCell(cell, tag, 0, 0);
  longs[payloadOf(cell)] = value;
}

/** Takes cells from the stack. Setting `words[TOP]` back returns them. */
export function reserve(cells: number): number {
  const start = word(TOP);
  const end = start + cells * CELL;
  if (end > STACK_LIMIT) {
    throw new RangeError("The native call stack is full: too many arguments, or too deep a value.");
  }
  words[TOP] = end;
  return start;
}
