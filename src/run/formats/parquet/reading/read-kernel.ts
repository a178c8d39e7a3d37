import { ResizingKernel } from '../../../../base/wasm/resizing-kernel.js';
import { Damage } from '../../binary/stored-file.js';
import { KERNEL_BASE64 } from './read-kernel.generated.js';

const PLACE_BYTES = Int32Array.BYTES_PER_ELEMENT;

interface Kernel {
  skipValue(from: number, length: number, type: number): number;
  readRuns(length: number, width: number, count: number, step: number): void;
  countLevel(length: number, level: number): number;
  greatestOf(indices: number, count: number): number;
  spread(indices: number, count: number, levels: number, entries: number, highest: number): number;
}

const kernel = new ResizingKernel<Kernel>(KERNEL_BASE64);
let loaded: Uint8Array | undefined;

function load(bytes: Uint8Array, moreBytes: number): Kernel {
  loaded = bytes;
  return kernel.load(bytes, moreBytes);
}

/** Where the value of this Thrift type ends that starts at `from`. A footer is copied to the kernel only once. */
export function skipValue(footer: Uint8Array, from: number, type: number): number {
  if (loaded !== footer) load(footer, 0);
  try {
    return kernel.exports.skipValue(from, footer.length, type);
  } catch {
    throw new Damage('its footer is not valid');
  }
}

/** Of the bytes that were loaded. The integers then lie behind them. */
function decodeRuns(width: number, count: number, step: number): void {
  if (count > 0 && !(width <= 32)) throw new Damage('a page has integers of over 32 bits');
  try {
    kernel.exports.readRuns(loaded!.length, width, count, step);
  } catch {
    throw new Damage('a page ends too soon');
  }
}

/** Fills `out` from the encoding of levels and booleans. */
export function readRuns(bytes: Uint8Array, width: number, out: Uint8Array): void {
  load(bytes, out.length);
  decodeRuns(width, out.length, 1);
  out.set(kernel.memory.subarray(bytes.length, bytes.length + out.length));
}

/** How many of the levels are the highest that their column has. */
export function countHighest(highest: number, levels: Uint8Array): number {
  const count = load(levels, 0).countLevel(levels.length, highest);
  if (count < 0) throw new Damage('a level is too high');
  return count;
}

interface IndexPage {
  /** The width of an index in one byte, and then runs of `count` indices. */
  values: Uint8Array;
  count: number;
  definitions?: Uint8Array | undefined;
  highest: number;
}

/** Gives each entry of a page its place in the dictionary, counted from 1, or else 0 for a null. Returns the last place. */
export function readPlaces({ values, count, definitions, highest }: IndexPage, out: Int32Array): number {
  const runs = values.subarray(1);
  const end = runs.length + PLACE_BYTES * out.length;
  load(runs, (PLACE_BYTES + 1) * out.length);
  decodeRuns(values[0]!, count, PLACE_BYTES);
  const { memory, exports } = kernel;
  if (definitions) memory.set(definitions, end);
  else memory.fill(highest, end, end + out.length);
  const lastPlace = exports.spread(runs.length, count, end, out.length, highest);
  new Uint8Array(out.buffer, out.byteOffset, out.byteLength).set(memory.subarray(runs.length, end));
  return lastPlace;
}

/** What `readPlaces` would return. */
export function lastPlaceOf({ values, count }: IndexPage): number {
  const runs = values.subarray(1);
  load(runs, PLACE_BYTES * count);
  decodeRuns(values[0]!, count, PLACE_BYTES);
  return count === 0 ? 0 : (kernel.exports.greatestOf(runs.length, count) >>> 0) + 1;
}
