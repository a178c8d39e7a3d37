import { closeSync, openSync, readSync } from 'node:fs';
import { Bytes } from '../encoding/bytes.js';
import { prefixEnd } from '../encoding/key-codec.js';
import { KEY_LENGTH_AT, PAIR_HEAD_BYTES } from '../encoding/pair-layout.js';
import { DamagedFile, FRAME_HEAD_BYTES, type Segment } from './sorted-file.js';

const SAMPLES_PER_RANGE = 200;
/** A bound between ranges need not be a whole key. */
const BOUND_BYTES = 256;
const KEY_AT = FRAME_HEAD_BYTES + PAIR_HEAD_BYTES;

interface Frame {
  start: number;
  end: number;
  /** The start of its first key, with a character for each byte. */
  key: string;
}

/** Reads only the first bytes of each frame. Damage to them shows when a reducer checks the frame. */
function* framesOf({ path, start, end }: Segment): Generator<Frame> {
  const file = openSync(path, 'r');
  const head = Buffer.alloc(KEY_AT + BOUND_BYTES);
  try {
    for (let at = start; at < end; ) {
      const read = readSync(file, head, 0, head.length, at);
      const frameEnd = at + FRAME_HEAD_BYTES + head.readUInt32LE(0);
      if (read < KEY_AT || frameEnd <= at + KEY_AT || frameEnd > end) throw new DamagedFile(path);
      const keyBytes = head.readUInt32LE(FRAME_HEAD_BYTES + KEY_LENGTH_AT);
      yield { start: at, end: frameEnd, key: head.toString('latin1', KEY_AT, KEY_AT + keyBytes) };
      at = frameEnd;
    }
  } finally {
    closeSync(file);
  }
}

function groupOf(key: string, groupPrefix: number | undefined): string {
  if (groupPrefix === undefined) return key;
  // The zeros behind a key that was cut short end its last element.
  const padded = new Bytes(2 * BOUND_BYTES + groupPrefix);
  padded.writeBytes(Buffer.from(key, 'latin1'));
  return key.slice(0, prefixEnd(padded, 0, groupPrefix));
}

export const bytesIn = (segments: readonly Segment[]): number =>
  segments.reduce((bytes, { start, end }) => bytes + end - start, 0);

/** For each segment, frames at equal distances. A large frame comes several times. */
function samplesOf(segments: readonly Segment[], count: number): Frame[][] {
  const stride = bytesIn(segments) / count;
  let [passed, taken] = [0, 0];
  return segments.map((segment) => {
    const samples: Frame[] = [];
    for (const frame of framesOf(segment))
      for (passed += frame.end - frame.start; taken * stride < passed; taken++) samples.push(frame);
    return samples;
  });
}

/** Keys that cut the pairs into about equal shares. There are fewer if a few keys have most of the pairs. */
function boundsOf(samples: readonly Frame[], ranges: number, groupPrefix: number | undefined): string[] {
  const keys = samples.map(({ key }) => key).sort();
  const startOf = (range: number): string => groupOf(keys[Math.floor((range * keys.length) / ranges)]!, groupPrefix);
  const starts = Array.from({ length: ranges }, (_, range) => startOf(range));
  return starts.filter((bound, range) => range > 0 && bound !== starts[range - 1]);
}

/** The last frame that starts before a bound. */
function edgeOf(segment: Segment, samples: readonly Frame[], bound: string): Frame | undefined {
  let edge = samples.findLast(({ key }) => key < bound);
  for (const frame of framesOf({ ...segment, start: edge?.end ?? segment.start })) {
    if (frame.key >= bound) break;
    edge = frame;
  }
  return edge;
}

const bytesOf = (key: string): number[] => [...Buffer.from(key, 'latin1')];

function cutSegment(segment: Segment, samples: readonly Frame[], bounds: readonly string[]): Segment[] {
  const edges = bounds.map((bound) => edgeOf(segment, samples, bound));
  return Array.from({ length: bounds.length + 1 }, (_, range) => {
    const [first, last, next] = [edges[range - 1], edges[range], bounds[range]];
    return {
      path: segment.path,
      start: first?.start ?? segment.start,
      end: next ? (last?.end ?? segment.start) : segment.end,
      from: first && { key: bytesOf(bounds[range - 1]!), frameBytes: first.end - first.start },
      to: next ? bytesOf(next) : undefined,
    };
  });
}

/** Cuts a reducer's input into at most so many ranges of keys, in key order. No group lies in two. */
export function cutIntoRanges(
  segments: readonly Segment[],
  ranges: number,
  groupPrefix: number | undefined,
): Segment[][] {
  const samples = samplesOf(segments, ranges * SAMPLES_PER_RANGE);
  const bounds = boundsOf(samples.flat(), ranges, groupPrefix);
  if (bounds.length === 0) return [[...segments]];
  const cut = segments.map((segment, at) => cutSegment(segment, samples[at]!, bounds));
  return Array.from({ length: bounds.length + 1 }, (_, range) => cut.map((pieces) => pieces[range]!));
}
