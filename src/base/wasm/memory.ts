import type { FastBuffer } from '../data/fast-buffer.js';
import { POWERS_OF_TEN } from '../text/decimals.js';
import { kernelOn, reserve } from './instantiate.js';
import { BYTE_MASKS_AT, MEMORY_BYTES, POWERS_AT } from './memory-layout.js';

// The one memory of memory-layout.ts. Its views are constants, so V8 compiles their addresses and lengths into the code.

const MEMORY = reserve(MEMORY_BYTES);

export const BYTES = Buffer.from(MEMORY.buffer) as FastBuffer;
export const WORDS = new Int32Array(MEMORY.buffer);
export const DOUBLES = new Float64Array(MEMORY.buffer);

DOUBLES.set(POWERS_OF_TEN, POWERS_AT / 8);
BYTES.fill(0xff, BYTE_MASKS_AT, BYTE_MASKS_AT + 16);

/** Each call gives an instance with variables of its own. The functions that a kernel declares are `imports`, under its file's name. */
export const startKernel = <Exports>(base64: string, imports?: object): Exports =>
  kernelOn<Exports>(MEMORY, base64, imports);
