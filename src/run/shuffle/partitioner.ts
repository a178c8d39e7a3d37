import type { Key } from '../../base/data/values.js';
import { misuse } from '../../base/errors/maptally-error.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { describeValue } from '../../base/text/printable.js';
import type { Bytes } from './encoding/bytes.js';
import { END, ESCAPE, NUMBER, readNumber, STRING, scalarEnd, TRUE, TUPLE } from './encoding/key-codec.js';

/** Chooses a key's reducer. The keys of one group must all get the same. */
export interface Partitioner {
  /** If so, it can only be asked during `emit`. */
  readonly needsEmittedKey: boolean;
  /** The encoded key starts at `start`. */
  partitionOf(source: Bytes, start: number, emitted?: Key): number;
}

/** Hadoop's `Text.hashCode`, over signed UTF-8 bytes. */
function stringHash({ bytes, view }: Bytes, start: number): number {
  let hash = 1;
  let at = start + 1;
  // Four bytes at a time, with 31^2 and 31^4, up to a word that holds an escape or the end.
  for (let word = view.getInt32(at); ((word - 0x02020202) & ~word & 0x80808080) === 0; word = view.getInt32(at)) {
    const firstTwo = (word >> 24) * 31 + ((word << 8) >> 24);
    const lastTwo = ((word << 16) >> 24) * 31 + ((word << 24) >> 24);
    hash = (Math.imul(hash, 923_521) + firstTwo * 961 + lastTwo) | 0;
    at += 4;
  }
  for (; bytes[at] !== END; at++) {
    const byte = bytes[at] === ESCAPE ? bytes[++at]! - 1 : bytes[at]!;
    hash = (Math.imul(hash, 31) + ((byte << 24) >> 24)) | 0;
  }
  return hash;
}

/** For an integer, Hadoop's `LongWritable.hashCode`: the low 32 bits. */
function numberHash(source: Bytes, start: number): number {
  const value = readNumber(source, start);
  if (typeof value === 'bigint') return Number(BigInt.asIntN(32, value));
  if (Number.isInteger(value)) return value | 0;
  // The low bits of a short fraction are all zero, so they are mixed with the high ones.
  const mixed = Math.imul(source.view.getInt32(start + 1) ^ source.view.getInt32(start + 5), 0x9e3779b1);
  return mixed ^ (mixed >>> 16);
}

function scalarHash(source: Bytes, start: number): number {
  const tag = source.bytes[start];
  if (tag === STRING) return stringHash(source, start);
  return tag === NUMBER ? numberHash(source, start) : Number(tag === TRUE);
}

function tupleHash(source: Bytes, start: number, elements: number): number {
  let hash = 0;
  for (let at = start + 1, left = elements; left > 0 && source.bytes[at] !== END; at = scalarEnd(source, at), left--)
    hash = (Math.imul(hash, 31) + scalarHash(source, at)) | 0;
  return hash;
}

/** Hadoop's `HashPartitioner`. Of a tuple, only the elements that group count. */
export class HashPartitioner implements Partitioner {
  readonly needsEmittedKey = false;

  constructor(
    private readonly partitions: number,
    private readonly groupPrefix = Number.POSITIVE_INFINITY,
  ) {}

  partitionOf(source: Bytes, start: number, emitted?: Key): number {
    if (this.partitions === 1) return 0;
    // The usual key of a join need not be decoded again.
    if (Number.isInteger(emitted)) return ((emitted as number) & 0x7fffffff) % this.partitions;
    const hash = source.bytes[start] === TUPLE ? tupleHash(source, start, this.groupPrefix) : scalarHash(source, start);
    return (hash & 0x7fffffff) % this.partitions;
  }
}

export type PartitionFunction = (key: Key, reducers: number) => number;

/** A job's own `partition`. It gets the key as it was emitted, which spares decoding it again. */
export class JobPartitioner implements Partitioner {
  readonly needsEmittedKey = true;

  constructor(
    private readonly partition: PartitionFunction,
    private readonly partitions: number,
    private readonly groupPrefix: number | undefined,
  ) {}

  partitionOf(_source: Bytes, _start: number, key: Key): number {
    const { partition, partitions, groupPrefix } = this;
    // Given only the prefix, the function cannot tear a group apart.
    const chosen = partition(groupPrefix === undefined ? key : (key as never[]).slice(0, groupPrefix), partitions);
    if (Number.isInteger(chosen) && chosen >= 0 && chosen < partitions) return chosen;
    throw misuse(
      phrase`partition gave ${describeValue(chosen)} for the key ${describeValue(key)}.`,
      phrase`It must give a whole number from 0 to ${plain(partitions - 1)}.`,
    );
  }
}
