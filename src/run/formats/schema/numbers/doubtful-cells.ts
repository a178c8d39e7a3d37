import { isPlainObject } from '../../../../base/data/values.js';
import { MaptallyError } from '../../../../base/errors/maptally-error.js';
import type { Column, CsvOptions, CsvRow } from '../../csv/options.js';
import { optionsThatRead } from '../../csv/rows/number-parser.js';
import type { Path } from './places.js';

/** A value of a record of which `Number()` would make something else than `row.number` does. */
export type DoubtfulCell = { path: Path; written: unknown } & (
  | { kind: 'empty' }
  /** A number with the job's `decimal` and `thousands`. `respelled` has it as JavaScript writes it. */
  | { kind: 'marked'; respelled: string }
  /** An integer that a number would round. */
  | { kind: 'large'; value: bigint }
  /** No number, although `Number()` or `parseFloat()` finds one in it. */
  | { kind: 'foreign' }
  /** `row.number` would stop the job at it, as at 1.200 in a file that does not show what its point means. */
  | { kind: 'ambiguous'; refusal: MaptallyError }
);

const SHORT_INTEGER = /^-?\d{1,15}$/;
/** With three decimals, its point could be one between thousands. */
const SHORT_NUMBER = /^-?\d{1,15}(?:\.(?:\d\d?|\d{4,}))?$/;
const LONG_INTEGER = /^([+-]?\d{16,})(?:\.0*)?$/;
const NUMBER_LIKE = /^[+\-\u2212]?(?:[\d.,][^a-z:/-]*(?:e[+-]?\d+)?|Infinity)$/i;
const IP_ADDRESS = /^\d+(?:\.\d+){3}$/;

function largeCell(path: Path, written: unknown, text: string): DoubtfulCell | undefined {
  const digits = LONG_INTEGER.exec(text)?.[1];
  if (digits === undefined || Number.isSafeInteger(Number(digits))) return undefined;
  return { path, written, kind: 'large', value: BigInt(digits) };
}

function respell(text: string, { decimal = '.' }: CsvOptions): string {
  return text.replace(/[^\de+-]/gi, (mark) => (mark === decimal ? '.' : mark === '\u2212' ? '-' : ''));
}

/** What `read` gives, or the error in which it ends. */
function attempt<T>(read: () => T): T | MaptallyError {
  try {
    return read();
  } catch (error) {
    if (error instanceof MaptallyError) return error;
    throw error;
  }
}

/** `cells` is the row as an object. The row itself says what each number is, so both ways of reading it agree. */
export function doubtfulCellsOfRow(row: CsvRow, cells: Record<string, string>, options: CsvOptions): DoubtfulCell[] {
  const found: DoubtfulCell[] = [];
  const plain = options.decimal === ',' ? SHORT_INTEGER : SHORT_NUMBER;
  for (const name in cells) {
    const written = cells[name]!;
    const text = written.trim();
    if (text === '') found.push({ path: [name], written, kind: 'empty' });
    if (plain.test(text) || !NUMBER_LIKE.test(text)) continue;
    const column: Column = row.has(name) ? name : Number(name);
    const value = attempt(() => row.tryNumber(column));
    if (value === Number(text)) continue;
    const path = [name];
    if (value instanceof MaptallyError) {
      found.push({ path, written, kind: 'ambiguous', refusal: value });
      continue;
    }
    const respelled = respell(text, options);
    const large = largeCell(path, written, respelled);
    if (value !== undefined || (large && typeof attempt(() => row.bigint(column)) === 'bigint')) {
      if (respelled !== text) found.push({ path, written, kind: 'marked', respelled });
      if (large) found.push(large);
    } else if (!Number.isNaN(Number(text)) || (!IP_ADDRESS.test(text) && optionsThatRead(text).length > 0))
      found.push({ path, written, kind: 'foreign' });
  }
  return found;
}

/** For the formats whose values have types. Their texts have no marks to read. */
export function doubtfulCellsOfValue(record: unknown): DoubtfulCell[] {
  const found: DoubtfulCell[] = [];
  const steps: (string | number)[] = [];
  function visitAt(step: string | number, value: unknown): void {
    if (typeof value === 'number' || typeof value === 'boolean') return;
    steps.push(step);
    visit(value);
    steps.pop();
  }
  function visit(value: unknown): void {
    if (value === null || (typeof value === 'string' && value.trim() === ''))
      found.push({ path: [...steps], written: value, kind: 'empty' });
    else if (typeof value === 'string') {
      const large = value.length > 15 && largeCell(steps, value, value.trim());
      if (large) found.push({ ...large, path: [...steps] });
    } else if (typeof value === 'bigint') {
      // JSON writes the number 1e20 with all its digits, and it loses none of them as a number again.
      if (String(Number(value)) !== String(value))
        found.push({ path: [...steps], written: value, kind: 'large', value });
    } else if (Array.isArray(value)) for (let at = 0; at < value.length; at++) visitAt(at, value[at]);
    else if (typeof value === 'object' && isPlainObject(value)) for (const key in value) visitAt(key, value[key]);
  }
  visit(record);
  return found;
}
