import { ResizingKernel } from '../../../base/wasm/resizing-kernel.js';
import { notValid } from './byte-reader.js';
import type { ChunkDecoder } from './hadoop-blocks.js';
import { KERNEL_BASE64 } from './snappy-kernel.generated.js';

const LONGEST_VARINT_BYTES = 5;
const TABLE_BYTES = 32 * 1024;

interface Kernel {
  decode(at: number, end: number, start: number, limit: number): boolean;
  encode(start: number, end: number, table: number, out: number): number;
}

// The decoder of hysnappy grows its memory. That detaches a buffer, after which V8 checks every access to a typed array.
// Its encoder keeps its table between calls, so a part's bytes would depend on its worker's past.
const kernel = new ResizingKernel<Kernel>(KERNEL_BASE64);

/** A chunk starts with the size of its content, seven bits at a time. */
function headOf(chunk: Buffer): { size: number; elementsAt: number } {
  let size = 0;
  for (const [at, byte] of chunk.subarray(0, LONGEST_VARINT_BYTES).entries()) {
    size += (byte & 0x7f) * 2 ** (7 * at);
    if (byte < 0x80) return { size, elementsAt: at + 1 };
  }
  throw notValid();
}

export const decodeSnappy: ChunkDecoder = (chunk, mostBytes) => {
  const { size, elementsAt } = headOf(chunk);
  const { length } = chunk;
  if (size > mostBytes || !kernel.load(chunk, size).decode(elementsAt, length, length, length + size)) throw notValid();
  return kernel.memory.slice(length, length + size);
};

/** The chunk is valid until the next one is encoded or decoded. */
export function encodeSnappy(content: Uint8Array): Uint8Array {
  const { length } = content;
  const mostBytes = LONGEST_VARINT_BYTES + Math.ceil(1.25 * length) + 1;
  const end = kernel.load(content, TABLE_BYTES + mostBytes).encode(0, length, length, length + TABLE_BYTES);
  return kernel.memory.subarray(length + TABLE_BYTES, end);
}
