import { isPlainObject } from '../../../../base/data/values.js';
import { MaptallyError, unreadableInput } from '../../../../base/errors/maptally-error.js';
import { type Phrase, phrase, quoted } from '../../../../base/text/phrase.js';
import { isPointDecimalBesideUnit, readsBothWays } from '../../csv/layout/decimal-mark.js';
import type { Column, CsvOptions, CsvRow } from '../../csv/options.js';
import { NumberParser, optionsThatRead } from '../../csv/rows/number-parser.js';
import type { Row } from '../../csv/rows/row.js';
import type { Place } from './places.js';

/** A value of a record, or a part of its text, of which `Number()` would make something else than `row.number` does. */
export type DoubtfulCell = Place & { written: unknown } & (
    | { kind: 'empty' }
    /** A number with the job's `decimal` and `thousands`. `respelled` has it as JavaScript writes it. */
    | { kind: 'marked'; respelled: string }
    /** An integer that a number would round. */
    | { kind: 'large'; value: bigint }
    /** No number, although `Number()` or `parseFloat()` finds one in it, as in 1,200, 0x10 and false. */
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
const RADIX = /^0(?:x[\da-f]+|b[01]+|o[0-7]+)$/i;
/** Each number of a text such as `EUR 1.200,50` or `6 x 1,5 l`, if it has a mark or is long. `7 100th` is two, and `12:00:10.125` a time. */
const AMONG_WORDS = /(?<!\d|\d\d:\d\d:)(?:\d+(?:[.,'’]\d+|\s\d{3}(?!\d|(?:th|nd|rd|(?<=1)st)\b))+|\d{16,})/g;
const MAY_HAVE_ONE = /\d(?:[.,'’\s]\d|\d{15})/;
const LONG_DIGITS = /(?<![\d.])\d{16,}(?!\d|\.\d*[1-9])/g;
/** A line is taken to be split at the first of these that it has. */
const DELIMITERS = ['\t', '|', ';', ',', ' '];

/** The fields past this many share their findings. */
const MOST_FIELDS = 200;
/** And so do the numbers of one text. */
const MOST_NUMBERS = 16;

const JAVASCRIPT: CsvOptions = { decimal: '.' };
const parsers = new WeakMap<CsvOptions, NumberParser>();
/** By column, whether the texts of a file show that their point is a decimal mark. */
const pointsByFile = new WeakMap<object, (boolean | undefined)[]>();

function largeCell(place: Place, written: unknown, text: string): DoubtfulCell | undefined {
  const digits = LONG_INTEGER.exec(text)?.[1];
  if (digits === undefined || Number.isSafeInteger(Number(digits))) return undefined;
  return { ...place, written, kind: 'large', value: BigInt(digits) };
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

const isMisread = (text: string): boolean => !IP_ADDRESS.test(text) && optionsThatRead(text).length > 0;

/** For a text that is no number as a whole, but in which a schema may find one. */
function doubtsInText(
  { path, part: field }: Place,
  text: string,
  options: CsvOptions,
  doubtOfPoint?: () => Phrase | undefined,
): DoubtfulCell[] {
  if (RADIX.test(text.trim())) return [{ path, part: field, written: text, kind: 'foreign' }];
  if (!MAY_HAVE_ONE.test(text)) return [];
  let [runsBefore, counted] = [0, 0];
  return [...text.matchAll(AMONG_WORDS)].flatMap(({ 0: written, index }, at) => {
    runsBefore += text.slice(counted, index).match(/\d+/g)?.length ?? 0;
    counted = index + written.length;
    const from = (field?.from ?? 0) + index;
    const key = `${field?.key} ${index === 0 ? '' : Math.min(at + runsBefore, MOST_NUMBERS)}`;
    return doubtsOfPart({ path, part: { from, to: from + written.length, key } }, written, text, options, doubtOfPoint);
  });
}

function doubtsOfPart(
  { path, part }: Place,
  written: string,
  text: string,
  options: CsvOptions,
  doubtOfPoint?: () => Phrase | undefined,
): DoubtfulCell[] {
  const advice = readsBothWays(written) && doubtOfPoint?.();
  if (advice) {
    const refusal = unreadableInput(
      phrase`The column ${quoted(String(path[0]))} holds ${quoted(text)}, whose point may be a decimal mark or one between thousands.`,
      advice,
    );
    return [{ path, part, written, kind: 'ambiguous', refusal }];
  }
  if (!parsers.has(options)) parsers.set(options, new NumberParser(options));
  const numbers = parsers.get(options)!;
  if ((numbers.number(written) ?? numbers.bigint(written)) === undefined)
    return isMisread(written) ? [{ path, part, written, kind: 'foreign' }] : [];
  return doubtsOfNumber({ path, part }, written, options);
}

/** For a number that the job's marks read. */
function doubtsOfNumber(place: Place, written: string, options: CsvOptions): DoubtfulCell[] {
  const respelled = respell(written.trim(), options);
  const large = largeCell(place, place.part ? respelled : written, respelled);
  const marked: DoubtfulCell[] = respelled === written.trim() ? [] : [{ ...place, written, kind: 'marked', respelled }];
  return large ? [...marked, large] : marked;
}

/** What to do if neither the job nor the file settles what the point of `1.125 kg` means. */
function doubtOfPointIn(row: CsvRow, name: string, { decimal, thousands }: CsvOptions): Phrase | undefined {
  const { layout } = row as Row;
  const column = layout.columns.indexOf(row.has(name) ? name : Number(name));
  if (thousands === '.' && (layout.isPart || layout.columns.isOfFolder(column)))
    return phrase`A job has written it, and jobs write a decimal point. Read a job's output with csv({ decimal: '.' }), or take the cell as text and make the number in map.`;
  if ((decimal ?? thousands) !== undefined) return undefined;
  const known = pointsByFile.get(layout) ?? [];
  pointsByFile.set(layout, known);
  known[column] ??= isPointDecimalBesideUnit(layout.topRows().rows, column);
  return known[column]
    ? undefined
    : phrase`Say which, with csv({ decimal: '.' }) or csv({ decimal: ',', thousands: '.' }).`;
}

/** The row itself says what each number is, so both ways of reading it agree. */
export function doubtsOfCell(row: CsvRow, name: string, written: string, options: CsvOptions): DoubtfulCell[] {
  const text = written.trim();
  if ((options.decimal === ',' ? SHORT_INTEGER : SHORT_NUMBER).test(text)) return [];
  const path = [name];
  if (text === '') return [{ path, written, kind: 'empty' }];
  const doubtOfPoint = (): Phrase | undefined => doubtOfPointIn(row, name, options);
  if (!NUMBER_LIKE.test(text)) return doubtsInText({ path }, written, options, doubtOfPoint);
  const column: Column = row.has(name) ? name : Number(name);
  const value = attempt(() => row.tryNumber(column));
  if (value === Number(text)) return [];
  if (value instanceof MaptallyError) return [{ path, written, kind: 'ambiguous', refusal: value }];
  if (value !== undefined || typeof attempt(() => row.bigint(column)) === 'bigint')
    return doubtsOfNumber({ path }, written, options);
  if (!Number.isNaN(Number(text)) || isMisread(text)) return [{ path, written, kind: 'foreign' }];
  return doubtsInText({ path }, written, options, doubtOfPoint);
}

/** A schema may split a line, so each of its fields is in doubt as a value would be. */
export function doubtfulCellsOfLine(line: string): DoubtfulCell[] {
  const delimiter = DELIMITERS.find((one) => line.includes(one));
  if (delimiter === undefined || line.trim() === '' || (NUMBER_LIKE.test(line) && isMisread(line)))
    return doubtfulCellsOfValue(line);
  const found: DoubtfulCell[] = [];
  const path: [] = [];
  let from = 0;
  for (const [at, written] of line.split(delimiter).entries()) {
    const part = { from, to: from + written.length, key: `${delimiter}${Math.min(at, MOST_FIELDS)}` };
    if (written.trim() === '') found.push({ path, part, written, kind: 'empty' });
    else found.push(...doubtsInText({ path, part }, written, JAVASCRIPT).filter(({ kind }) => kind !== 'large'));
    for (const { 0: digits, index } of written.length > 15 ? written.matchAll(LONG_DIGITS) : []) {
      const own = { ...part, from: from + index, to: from + index + digits.length };
      const large = largeCell({ path, part: own }, digits, digits);
      if (large) found.push(large);
    }
    from = part.to + 1;
  }
  return found;
}

/** `Number()` makes 0 of `[]`, and 5 of `[5]`. */
const isListOfNumber = (value: unknown): boolean =>
  Array.isArray(value) && value.length < 2 && (value.length === 0 || typeof value[0] === 'number');

/** `steps` lead to the value. */
function findDoubts(value: unknown, steps: (string | number)[], found: DoubtfulCell[]): void {
  if (value === null || (typeof value === 'string' && value.trim() === ''))
    found.push({ path: [...steps], written: value, kind: 'empty' });
  else if (typeof value === 'string') {
    const large = value.length > 15 && largeCell({ path: steps }, value, value.trim());
    for (const cell of large ? [large] : doubtsInText({ path: steps }, value, JAVASCRIPT))
      found.push({ ...cell, path: [...steps] });
  } else if (typeof value === 'boolean' || isListOfNumber(value))
    found.push({ path: [...steps], written: value, kind: 'foreign' });
  else if (typeof value === 'bigint') {
    // JSON writes the number 1e20 with all its digits, and it loses none of them as a number again.
    if (String(Number(value)) !== String(value)) found.push({ path: [...steps], written: value, kind: 'large', value });
  } else if (Array.isArray(value)) for (let at = 0; at < value.length; at++) findDoubtsAt(at, value[at], steps, found);
  else if (typeof value === 'object' && isPlainObject(value))
    for (const key in value) findDoubtsAt(key, value[key], steps, found);
}

function findDoubtsAt(step: string | number, value: unknown, steps: (string | number)[], found: DoubtfulCell[]): void {
  if (typeof value === 'number') return;
  steps.push(step);
  findDoubts(value, steps, found);
  steps.pop();
}

/** For the formats whose values have types. Their texts have no marks to read. */
export function doubtfulCellsOfValue(record: unknown): DoubtfulCell[] {
  const found: DoubtfulCell[] = [];
  findDoubts(record, [], found);
  return found;
}
