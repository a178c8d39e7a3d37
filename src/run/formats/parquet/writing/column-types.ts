import type { ConvertedType, ParquetType as PhysicalType } from 'hyparquet';
import { EXACT_DIGITS, POWERS_OF_TEN } from '../../../../base/text/decimals.js';
import { jsonText } from '../../text/value-text.js';
import { dateText, MILLISECONDS_PER_DAY, parseDate, parseTimestamp, timestampText } from '../calendar.js';
import { decimalText, unscaledText } from '../decimals.js';
import { decimalOf, type NamedType, type ParquetType } from '../options.js';

/** A value as its column stores it. */
export type Cell = number | bigint | boolean | string | Uint8Array;

export interface ColumnType {
  physical: PhysicalType;
  /** The two ways in which a footer says what the stored values mean. The second is in the fields of `parquet.thrift`. */
  converted?: ConvertedType | undefined;
  logical?: object;
  decimal?: { precision: number; scale: number };
  /** The numbers that it takes as they are, which most rows are made of, as a condition on `value`. */
  ownNumbers?: string;
  /** What it takes, for an error's advice. */
  takes: string;
  /** Undefined if the value, which is not null, does not fit as it is. */
  cellOf(value: unknown): Cell | undefined;
  /** For a type that can name a partition: the one text of each value, and the value of a text that is not taken as it is. */
  folder?: { textOf(cell: never): string; parse?(text: string): unknown };
}

/** Of a decimal with more digits than 64 bits hold. */
export const WIDE_BYTES = 16;
/** Of a value in the plain encoding, but with a byte for a boolean. A byte array has none, and stands behind its length. */
export const WIDTHS: Partial<Record<PhysicalType, number>> = {
  ...{ BOOLEAN: 1, INT32: 4, INT64: 8, DOUBLE: 8 },
  FIXED_LEN_BYTE_ARRAY: WIDE_BYTES,
};
const MICROS = 6;

const int64Of = (value: bigint): bigint | undefined => (BigInt.asIntN(64, value) === value ? value : undefined);
const int32Of = (value: number | undefined): number | undefined => (value === (value! | 0) ? value! | 0 : undefined);
const INTEGER_FOLDER = { textOf: String, parse: (text: string) => (/^-?\d+$/.test(text) ? BigInt(text) : text) };

const doubleText = (value: number): string => (Object.is(value, -0) ? '-0' : String(value));

function microsOf(seconds: number, fraction: number): number | bigint | undefined {
  const whole = seconds * 10 ** MICROS;
  if (Math.abs(whole) < 2 ** 52) return whole + fraction;
  return int64Of(BigInt(seconds) * 10n ** BigInt(MICROS) + BigInt(fraction));
}

function timestampType(inUtc: boolean): ColumnType {
  return {
    physical: 'INT64',
    // The format asks for it beside either kind, for readers that know no logical types.
    converted: 'TIMESTAMP_MICROS',
    logical: { field_8: { field_1: inUtc, field_2: { field_2: {} } } },
    takes: inUtc
      ? 'a Date, or text such as 2026-01-31T12:00:00.123456Z, down to the microsecond'
      : 'text without a zone, such as 2026-01-31T12:00:00.123456, down to the microsecond',
    cellOf(value) {
      if (value instanceof Date && inUtc) {
        const seconds = Math.floor(value.getTime() / 1000);
        return Number.isNaN(seconds) ? undefined : microsOf(seconds, (value.getTime() - seconds * 1000) * 1000);
      }
      const time = typeof value === 'string' ? parseTimestamp(value) : undefined;
      if (!time || (time.hasZone && !inUtc) || /[1-9]/.test(time.fraction.slice(MICROS))) return undefined;
      return microsOf(time.seconds, Number(time.fraction.slice(0, MICROS).padEnd(MICROS, '0')));
    },
    folder: { textOf: (micros: number | bigint) => timestampText(micros, MICROS) + (inUtc ? 'Z' : '') },
  };
}

/** In two's complement, with the highest byte first. */
const wideBytes = (value: bigint): Buffer =>
  Buffer.from(
    BigInt.asUintN(8 * WIDE_BYTES, value)
      .toString(16)
      .padStart(2 * WIDE_BYTES, '0'),
    'hex',
  );
const wideValue = (bytes: Buffer): bigint => BigInt.asIntN(8 * WIDE_BYTES, BigInt(`0x${bytes.toString('hex')}`));

function decimalType(decimal: { precision: number; scale: number }): ColumnType {
  const { precision, scale } = decimal;
  const physical = precision <= 9 ? 'INT32' : precision <= 18 ? 'INT64' : 'FIXED_LEN_BYTE_ARRAY';
  const [factor, exactBelow] = [POWERS_OF_TEN[scale] ?? Number.NaN, POWERS_OF_TEN[Math.min(precision, EXACT_DIGITS)]!];
  return {
    ...{ physical, decimal, converted: 'DECIMAL', logical: { field_5: { field_1: scale, field_2: precision } } },
    takes: `a number below 2^53, a bigint, or its text, with up to ${precision - scale} digits before the point and ${scale} after it`,
    cellOf(value) {
      if (typeof value === 'number' && physical !== 'FIXED_LEN_BYTE_ARRAY') {
        // No two decimals of so few digits are one double, so this one is the number's shortest text.
        const unscaled = Math.round(value * factor);
        if (Math.abs(unscaled) < exactBelow && unscaled / factor === value) return unscaled + 0;
      }
      // Past 2^53 a number has already lost digits.
      const isExact =
        typeof value === 'number' ? Math.abs(value) <= Number.MAX_SAFE_INTEGER : typeof value === 'bigint';
      const digits = isExact || typeof value === 'string' ? unscaledText(String(value), precision, scale) : undefined;
      if (digits === undefined) return undefined;
      if (physical === 'FIXED_LEN_BYTE_ARRAY') return wideBytes(BigInt(digits));
      return digits.length <= EXACT_DIGITS ? Number(digits) : BigInt(digits);
    },
    folder: {
      textOf: (cell: number | bigint | Buffer) => decimalText(typeof cell === 'object' ? wideValue(cell) : cell, scale),
    },
  };
}

const TYPES: Record<NamedType, ColumnType> = {
  string: {
    ...{ physical: 'BYTE_ARRAY', converted: 'UTF8', logical: { field_1: {} }, folder: { textOf: String } },
    takes: 'text, without half of a surrogate pair',
    cellOf: (value) => (typeof value === 'string' && value.isWellFormed() ? value : undefined),
  },
  boolean: {
    physical: 'BOOLEAN',
    takes: 'true or false',
    cellOf: (value) => (typeof value === 'boolean' ? value : undefined),
    folder: { textOf: String, parse: (text) => (text === 'true' || text === 'false' ? text === 'true' : text) },
  },
  int32: {
    ...{ physical: 'INT32', ownNumbers: '(value | 0) === value', folder: INTEGER_FOLDER },
    takes: 'a whole number from -2147483648 to 2147483647',
    cellOf: (value) => (typeof value === 'number' || typeof value === 'bigint' ? int32Of(Number(value)) : undefined),
  },
  int64: {
    ...{
      physical: 'INT64',
      ownNumbers: '(value | 0) === value || Number.isSafeInteger(value)',
      folder: INTEGER_FOLDER,
    },
    takes: 'a whole number of 64 bits, which past 2^53 must be a bigint',
    cellOf: (value) =>
      Number.isSafeInteger(value) ? (value as number) : typeof value === 'bigint' ? int64Of(value) : undefined,
  },
  double: {
    physical: 'DOUBLE',
    ownNumbers: 'true',
    takes: 'a number, or a bigint that a number holds exactly',
    cellOf(value) {
      if (typeof value !== 'bigint') return typeof value === 'number' ? value : undefined;
      return Number.isFinite(Number(value)) && BigInt(Number(value)) === value ? Number(value) : undefined;
    },
    folder: { textOf: doubleText, parse: (text) => (doubleText(Number(text)) === text ? Number(text) : text) },
  },
  date: {
    ...{ physical: 'INT32', converted: 'DATE', logical: { field_6: {} }, folder: { textOf: dateText } },
    takes: 'text such as 2026-01-31, or a Date at midnight in UTC',
    cellOf(value) {
      if (value instanceof Date) return int32Of(value.getTime() / MILLISECONDS_PER_DAY);
      return typeof value === 'string' ? int32Of(parseDate(value)) : undefined;
    },
  },
  timestamp: timestampType(true),
  timestamp_ntz: timestampType(false),
  bytes: {
    physical: 'BYTE_ARRAY',
    takes: 'a Uint8Array or a Buffer',
    cellOf: (value) => (value instanceof Uint8Array ? value : undefined),
  },
  json: { physical: 'BYTE_ARRAY', converted: 'JSON', logical: { field_12: {} }, takes: 'JSON data', cellOf: jsonText },
};

export const columnTypeOf = (type: ParquetType): ColumnType =>
  TYPES[type as NamedType] ?? decimalType(decimalOf(type)!);
