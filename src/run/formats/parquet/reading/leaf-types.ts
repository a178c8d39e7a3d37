import type { LogicalType, ParquetType, SchemaElement } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import { isObject } from '../../../../base/data/field-rules.js';
import { LIMITS } from '../../../../base/settings/limits.js';
import { parseExactJson } from '../../../../base/text/exact-json.js';
import { Damage, Unsupported } from '../../binary/stored-file.js';
import { dateText, JULIAN_DAY_OF_1970, SECONDS_PER_DAY, timestampText, timeText } from '../calendar.js';
import { decimalText } from '../decimals.js';
import type { Meaning } from './meaning.js';
import { narrowed, type PlainCursor } from './plain-cursor.js';

/** Says what a cell holds that makes its row unreadable. */
export type Complaint = (problem: string) => void;

type Pass = (cursor: PlainCursor, count: number) => void;

/** How the values of one leaf of a schema become a job's values. */
export interface LeafType {
  meaning: Meaning;
  /** What it gives may serve many rows, by way of a dictionary. */
  read(cursor: PlainCursor): unknown;
  /** Moves past values. Given only if the cursor then meets all that could be wrong with them. */
  pass?: Pass | undefined;
  /** Makes one row's own value of that, for a value that a job could change or that may be unreadable. */
  finish?(stored: never, complain: Complaint): unknown;
}

const DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const NANOS_PER_DAY = BigInt(SECONDS_PER_DAY * 1e9);
/** The day on which microseconds since 1970 leave 64 bits at their low end. */
const FIRST_DAY_OF_MICROS = -106_751_992;
const MOST_SCALE = 1000;
const WIDTHS: Partial<Record<ParquetType, number>> = { BOOLEAN: 1, INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8 };
/** Any bytes are a value of these kinds. */
const ALWAYS_VALID: Meaning['kind'][] = [
  'booleans',
  'numbers',
  'bytes',
  'intervals',
  'decimals',
  'dates',
  'timestamps',
];

const giving = (kind: Meaning['kind'], read: LeafType['read']): LeafType => ({ meaning: { kind }, read });

/** What the annotations from before logical types stand for. */
function logicalTypeOf({
  logical_type,
  converted_type: old = undefined,
  ...element
}: SchemaElement): LogicalType | undefined {
  if (logical_type?.type) return logical_type;
  const [kind, detail] = old?.split('_') ?? [];
  if (kind === 'UTF8') return { type: 'STRING' };
  if (kind === 'DECIMAL') return { type: kind, precision: element.precision!, scale: element.scale ?? 0 };
  if (kind === 'UINT') return { type: 'INTEGER', bitWidth: Number(detail), isSigned: false };
  if (kind === 'TIME' || kind === 'TIMESTAMP') return { type: kind, isAdjustedToUTC: true, unit: detail as 'MILLIS' };
  return kind === undefined ? undefined : ({ type: kind } as LogicalType);
}

export function finishText(stored: string | Buffer, complain: Complaint): string {
  if (typeof stored !== 'string') complain('bytes that are not UTF-8');
  return String(stored);
}

const isDeeperThan = (levels: number, value: unknown): boolean =>
  isObject(value) && (levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item)));

function finishJson(stored: string | Buffer, complain: Complaint): unknown {
  const text = finishText(stored, complain);
  try {
    const value = parseExactJson(text);
    // The row is one level more, and it must be possible to show it.
    if (text.length < 2 * LIMITS.valueDepth || !isDeeperThan(LIMITS.valueDepth - 1, value)) return value;
    complain(`JSON that is nested ${LIMITS.valueDepth} or more levels deep`);
  } catch {
    complain('text that is not JSON');
  }
  return text;
}

/** In two's complement, with the highest byte first. */
const bigEndian = (bytes: Buffer): bigint =>
  bytes.length === 0 ? 0n : BigInt.asIntN(8 * bytes.length, BigInt(`0x${bytes.toString('hex')}`));

function decimalType(scale: number, unscaled: (cursor: PlainCursor) => number | bigint): LeafType {
  if (!(scale >= 0 && scale <= MOST_SCALE)) throw new Unsupported(`has a decimal with a scale of ${Number(scale)}`);
  return { meaning: { kind: 'decimals', digits: scale }, read: (cursor) => decimalText(unscaled(cursor), scale) };
}

function integerType(logical: LogicalType | undefined, wide: boolean): LeafType {
  const integer: (cursor: PlainCursor) => number | bigint = wide
    ? (cursor) => cursor.int64()
    : (cursor) => cursor.int32();
  if (logical?.type === 'DECIMAL') return decimalType(logical.scale, integer);
  if (logical?.type === 'DATE' && !wide) return giving('dates', (cursor) => dateText(cursor.int32()));
  if (logical?.type === 'TIMESTAMP') {
    const [digits, zone] = [DIGITS[logical.unit], logical.isAdjustedToUTC ? 'Z' : ''];
    const meaning = { kind: 'timestamps', digits, inUtc: Boolean(zone) } as const;
    return { meaning, read: (cursor) => timestampText(integer(cursor), digits) + zone };
  }
  if (logical?.type === 'TIME') {
    const digits = DIGITS[logical.unit];
    return {
      meaning: { kind: 'times of day', digits },
      read(cursor) {
        const ticks = integer(cursor);
        if (ticks < 0 || typeof ticks === 'bigint') throw new Damage('a time of day lies outside the day');
        return timeText(ticks, digits);
      },
    };
  }
  if (logical?.type !== 'INTEGER' || logical.isSigned) return giving('numbers', integer);
  if (!wide) return giving('numbers', (cursor) => cursor.int32() >>> 0);
  return giving('numbers', (cursor) => narrowed(cursor.view.getBigUint64(cursor.pass(8), true)));
}

/** `width` is undefined if each value has its own. */
function binaryType(logical: LogicalType | undefined, width: number | undefined): LeafType {
  const slice = (cursor: PlainCursor): Buffer => cursor.slice(width);
  const kind = logical?.type;
  if (kind === 'STRING' || kind === 'ENUM') return giving('text', (cursor) => cursor.text(width));
  if (kind === 'JSON') return { ...giving('JSON', (cursor) => cursor.text(width)), finish: finishJson };
  if (logical?.type === 'DECIMAL') return decimalType(logical.scale, (cursor) => bigEndian(slice(cursor)));
  if (kind === 'FLOAT16' && width === 2) return giving('numbers', (cursor) => parseFloat16(slice(cursor)));
  if (kind === 'UUID' && width === 16)
    return {
      meaning: { kind: 'text' },
      read: (cursor) =>
        slice(cursor)
          .toString('hex')
          .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    };
  if (kind === 'INTERVAL' && width === 12) {
    const finish = (bytes: Buffer): object => ({
      months: bytes.readUInt32LE(0),
      days: bytes.readUInt32LE(4),
      milliseconds: bytes.readUInt32LE(8),
    });
    return { ...giving('intervals', slice), finish };
  }
  return { ...giving('bytes', slice), finish: (bytes: Buffer) => Buffer.from(bytes) };
}

/** Spark works out the day in 64 bits of microseconds, which wrap round for the last years that it can hold. */
function int96Text(cursor: PlainCursor): string {
  const [nanos, days] = [cursor.int64(), cursor.int32() - JULIAN_DAY_OF_1970];
  if (days >= FIRST_DAY_OF_MICROS) return timestampText(nanos, DIGITS.NANOS, days);
  return timestampText(BigInt(days) * NANOS_PER_DAY + BigInt(nanos) + 1000n * 2n ** 64n, DIGITS.NANOS);
}

/** An annotation that is unknown, or that does not suit the type, leaves the value as it is stored. */
function readingOf(element: SchemaElement): LeafType {
  const { type, type_length: width } = element;
  switch (type) {
    case 'BOOLEAN':
      return giving('booleans', (cursor) => cursor.bytes[cursor.pass(1)] === 1);
    case 'INT32':
    case 'INT64':
      return integerType(logicalTypeOf(element), type === 'INT64');
    case 'INT96':
      return { meaning: { kind: 'timestamps', digits: DIGITS.NANOS }, read: int96Text };
    case 'FLOAT':
      return giving('numbers', (cursor) => cursor.view.getFloat32(cursor.pass(4), true));
    case 'DOUBLE':
      return giving('numbers', (cursor) => cursor.view.getFloat64(cursor.pass(8), true));
    case 'BYTE_ARRAY':
      return binaryType(logicalTypeOf(element), undefined);
    default:
      if (type === undefined || !(width! > 0)) throw new Damage('a column has no type');
      return binaryType(logicalTypeOf(element), width);
  }
}

function passOf(element: SchemaElement, { kind }: Meaning): Pass | undefined {
  const hasLengths = element.type === 'BYTE_ARRAY';
  if (kind === 'text' && hasLengths) return (cursor, count) => cursor.passTexts(count);
  if (!ALWAYS_VALID.includes(kind) && element.logical_type?.type !== 'UUID') return undefined;
  const width = WIDTHS[element.type!] ?? element.type_length!;
  return hasLengths ? (cursor, count) => cursor.passSlices(count) : (cursor, count) => cursor.pass(count * width);
}

export function leafTypeOf(element: SchemaElement): LeafType {
  const type = readingOf(element);
  return { ...type, pass: passOf(element, type.meaning) };
}
