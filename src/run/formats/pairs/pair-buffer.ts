import type { Fields } from '../../../base/data/object-shape.js';
import { kindOf } from '../../../base/data/values.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { LIMITS } from '../../../base/settings/limits.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { PAST_LATIN1 } from '../../../base/text/utf8.js';
import type { RecordBuffer } from '../format.js';
import {
  ARRAY,
  BIGINT,
  BUFFER,
  BYTES,
  DATE,
  DOUBLE,
  FALSE,
  LATIN1,
  NATURAL,
  NEGATIVE,
  NULL,
  TRUE,
  UNDEFINED,
  UTF16,
} from './layout.js';
import { TAG_BYTES, Tags } from './tags.js';

export const ENDS_PER_RECORD = 4;

/** Records in the sections of a file's block. The tags lack those of objects. */
export interface PairBlock {
  tags: Uint8Array;
  latin1: string;
  utf16: string;
  /** The names of some objects' fields, as JSON. */
  shapes: string[];
  /** Two numbers for each object: where its tag belongs, and the index of its shape. */
  objects: Int32Array;
  /** Zeros, and then for each record where it ends in `tags`, in `latin1`, in `utf16` and among the objects. */
  ends: Int32Array;
}

interface Position extends Pick<PairBlock, 'latin1' | 'utf16'> {
  size: number;
  ends: number;
}

/** What holding a short record costs beside its content. */
const RECORD_OVERHEAD = 32;
const RECENT_SHAPES = 16;

interface Shape {
  names: readonly string[];
  json: string;
}

/** Most records have the same few shapes, so their JSON is made once. */
const recentShapes: Shape[] = [];
let shapesMade = 0;

function areSame(names: readonly string[], others: readonly string[]): boolean {
  if (names.length !== others.length) return false;
  for (let index = 0; index < names.length; index++) if (names[index] !== others[index]) return false;
  return true;
}

function shapeOf(names: readonly string[]): Shape {
  for (const shape of recentShapes) if (areSame(names, shape.names)) return shape;
  const shape: Shape = { names, json: JSON.stringify(names) };
  recentShapes[shapesMade++ % RECENT_SHAPES] = shape;
  return shape;
}

const tooLarge = (): MaptallyError =>
  new MaptallyError(
    'LIMIT_EXCEEDED',
    phrase`A record for pairs() is over ${plain(LIMITS.recordBytes / 2 ** 20)} MiB.`,
    {
      advice: phrase`Emit it in pieces.`,
    },
  );

/** Encodes records, but for the numbers of their shapes, which depend on the block of the file that they land in. */
export class PairBuffer implements RecordBuffer<PairBlock> {
  /** No less than the bytes that its records take in a file. */
  size = 0;
  private readonly tags = new Tags();
  private latin1 = '';
  private utf16 = '';
  /** Of each object: its place among the tags, and its shape. */
  private readonly places: number[] = [];
  private readonly shapes: string[] = [];
  private readonly ends: number[] = Array(ENDS_PER_RECORD).fill(0);
  private readonly marked: Position = { size: 0, ends: ENDS_PER_RECORD, latin1: '', utf16: '' };
  private recordBytes = 0;

  add(key: unknown, value: unknown): void {
    const { size, ends, latin1, utf16 } = this;
    this.recordBytes = 0;
    try {
      this.addValue(key, 0);
      this.addValue(value, 0);
    } catch (error) {
      this.returnTo({ size, ends: ends.length, latin1, utf16 });
      throw error;
    }
    ends.push(this.tags.at, this.latin1.length, this.utf16.length, this.places.length);
    this.size += this.recordBytes + RECORD_OVERHEAD;
  }

  mark(): void {
    const { marked } = this;
    marked.size = this.size;
    marked.ends = this.ends.length;
    marked.latin1 = this.latin1;
    marked.utf16 = this.utf16;
  }

  cutBack(): void {
    this.returnTo(this.marked);
  }

  take(): PairBlock {
    const { latin1, utf16, places, shapes } = this;
    const numbers = new Map<string, number>();
    const objects = new Int32Array(2 * places.length);
    for (let index = 0, number = 0; index < places.length; index++) {
      const shape = shapes[index]!;
      if (index === 0 || shape !== shapes[index - 1])
        number = numbers.get(shape) ?? numbers.set(shape, numbers.size).size - 1;
      objects[2 * index] = places[index]!;
      objects[2 * index + 1] = number;
    }
    const ends = new Int32Array(this.ends);
    const block = { tags: this.tags.take(), latin1, utf16, shapes: [...numbers.keys()], objects, ends };
    this.returnTo({ size: 0, ends: ENDS_PER_RECORD, latin1: '', utf16: '' });
    return block;
  }

  private returnTo({ size, ends, latin1, utf16 }: Position): void {
    [this.size, this.latin1, this.utf16] = [size, latin1, utf16];
    this.ends.length = ends;
    this.tags.at = this.ends[ends - ENDS_PER_RECORD]!;
    this.places.length = this.shapes.length = this.ends[ends - 1]!;
  }

  private count(bytes: number): void {
    this.recordBytes += bytes;
    if (this.recordBytes > LIMITS.recordBytes) throw tooLarge();
  }

  private addValue(value: unknown, depth: number): void {
    const { tags } = this;
    this.count(TAG_BYTES);
    tags.reserve(TAG_BYTES);
    if (typeof value === 'string') this.addString(value);
    else if (typeof value === 'number') this.addNumber(value);
    else if (value === undefined) tags.add(UNDEFINED);
    else if (value === null) tags.add(NULL);
    else if (typeof value === 'boolean') tags.add(value ? TRUE : FALSE);
    else if (typeof value === 'bigint') this.addBigint(value);
    else this.addObject(value, depth);
  }

  private addString(text: string): void {
    this.count(2 * text.length);
    const isWide = PAST_LATIN1.test(text);
    this.tags.addCount(isWide ? UTF16 : LATIN1, text.length);
    if (isWide) this.utf16 += text;
    else this.latin1 += text;
  }

  private addNumber(number: number): void {
    if ((number | 0) !== number || Object.is(number, -0)) this.tags.addDouble(DOUBLE, number);
    else if (number < 0) this.tags.addCount(NEGATIVE, ~number);
    else this.tags.addCount(NATURAL, number);
  }

  private addBigint(integer: bigint): void {
    if (BigInt.asIntN(64, integer) === integer) return this.tags.addInt64(integer);
    const digits = String(integer);
    this.count(digits.length);
    this.tags.addCount(BIGINT, digits.length);
    this.latin1 += digits;
  }

  private addObject(value: unknown, depth: number): void {
    const { tags } = this;
    const kind = kindOf(value, depth);
    if (kind === 'list') {
      const list = value as unknown[];
      const { length } = list;
      tags.addCount(ARRAY, length);
      for (let index = 0; index < length; index++) this.addValue(list[index], depth + 1);
    } else if (kind === 'fields') {
      const fields = value as Fields;
      const { names, json } = shapeOf(Object.keys(fields));
      this.count(3 * json.length);
      this.places.push(tags.at);
      this.shapes.push(json);
      for (const name of names) this.addValue(fields[name], depth + 1);
    } else if (kind === 'date') tags.addDouble(DATE, (value as Date).getTime());
    else {
      const bytes = value as Uint8Array;
      this.count(bytes.length);
      tags.addCount(Buffer.isBuffer(bytes) ? BUFFER : BYTES, bytes.length);
      tags.copy(bytes, 0, bytes.length);
    }
  }
}
