import type { CellKind } from '../../tracker/report/profile.js';
import type { CsvFormat } from '../formats/csv/options.js';
import { NumberParser } from '../formats/csv/rows/number-parser.js';
import type { Format } from '../formats/format.js';
import { dateIn } from './dates.js';

/** What a cell is, and its number, its date or its length. */
export interface Classed {
  kind: CellKind | 'Empty';
  measure: number | undefined;
  /** Whether the measure is the whole value, so that 1.5 and 1.50 are one. A padded 007.5 stays text for that. */
  isNumber?: boolean;
}

const EMPTY: Classed = { kind: 'Empty', measure: undefined };
const BOOLEAN: Classed = { kind: 'Boolean', measure: undefined };
const OBJECT: Classed = { kind: 'Object', measure: undefined };

const NOT_A_NUMBER: Classed = { kind: 'NaN', measure: undefined };

const CODE = /^(?:0\d+|\+\d{8,}|\d+[Ee]\d+)$/;
const PADDED = /^\D?0\d/;
const SPELT_NAN = /^(?:NaN|nan|[+-]?(?:[Ii]nf|Infinity))$/;
/** With marks between its digits, a currency, a percent sign, or an accountant's brackets. */
const FORMATTED = /^\(?[+\-\u2212]?(?:\p{Sc} ?)?-?(?:\d{1,3}(?:[,.'’\s]\d{3})+|\d+)(?:[.,]\d+)?(?:\s?[%\p{Sc}])?\)?$/u;
/** These have groups of digits too. */
const ADDRESS_OR_PHONE = /^\d+(?:\.\d+){3}$|^\+?\d+(?: \d+){2,}$/;

const numeric = (kind: CellKind, value: number): Classed =>
  Number.isFinite(value) ? { kind, measure: value } : NOT_A_NUMBER;

export function classifierFor(format: Format, dayFirst: boolean | undefined): (cell: unknown) => Classed {
  const { decimal = '.' } = format as CsvFormat;
  const numbers = new NumberParser(format as CsvFormat);
  // JSON tells "1" from 1. Parquet gives its decimals as text.
  const hasNumbersInText = format.format !== 'jsonl' && format.format !== 'pairs';
  const hasOnlyText = hasNumbersInText && format.format !== 'parquet';

  function numberIn(text: string): Classed | undefined {
    const plain = numbers.plain(text, 0, text.length, 0);
    const isPlain = !Number.isNaN(plain);
    if (isPlain && !PADDED.test(text))
      return { kind: text.includes(decimal) ? 'Decimal' : 'Integer', measure: plain, isNumber: true };
    if (!/^[+\-\u2212.,]?[\d.,]/.test(text)) return undefined;
    if (CODE.test(text)) return { kind: 'Code', measure: text.length };
    const value = isPlain ? plain : (numbers.number(text) ?? numbers.bigint(text));
    if (value === undefined) return undefined;
    const isWhole = !text.includes(decimal) && !/e/i.test(text);
    const isNumber = typeof value === 'number' && !PADDED.test(text);
    return { ...numeric(isWhole ? 'Integer' : 'Decimal', Number(value)), isNumber };
  }

  function ofText(cell: string): Classed {
    const text = cell.trim();
    if (text === '') return EMPTY;
    const number = hasNumbersInText ? numberIn(text) : undefined;
    if (number) return number;
    if (hasOnlyText && text.length <= 5 && /^(true|false)$/i.test(text)) return BOOLEAN;
    if (hasOnlyText && text.length <= 9 && SPELT_NAN.test(text)) return NOT_A_NUMBER;
    const isFormatted = hasOnlyText && FORMATTED.test(text) && !ADDRESS_OR_PHONE.test(text);
    return dateIn(text, dayFirst) ?? { kind: isFormatted ? 'Formatted' : 'Text', measure: cell.length };
  }

  return (cell) => {
    if (typeof cell === 'string') return ofText(cell);
    if (typeof cell === 'number') return numeric(Number.isInteger(cell) ? 'Integer' : 'Decimal', cell);
    if (typeof cell === 'bigint') return numeric('Integer', Number(cell));
    if (typeof cell === 'boolean') return BOOLEAN;
    if (cell === null || cell === undefined) return EMPTY;
    if (cell instanceof Date) return numeric('YYYY-MM-DD hh:mm', cell.getTime());
    if (cell instanceof Uint8Array) return { kind: 'Bytes', measure: cell.length };
    return Array.isArray(cell) ? { kind: 'List', measure: cell.length } : OBJECT;
  };
}
