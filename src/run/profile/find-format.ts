import { isUtf8 } from 'node:buffer';
import { MaptallyError, unreadableInput } from '../../base/errors/maptally-error.js';
import { byteOrderMark } from '../../base/text/encoding.js';
import { phrase, plain, type Wording } from '../../base/text/phrase.js';
import { codecOf, MAGIC_BYTES } from '../files/archives/codecs.js';
import { isValue } from '../formats/csv/layout/cell-kinds.js';
import { type CsvLayout, readLayout } from '../formats/csv/layout/layout.js';
import type { CsvFormat } from '../formats/csv/options.js';
import { openReader } from '../formats/find-format.js';
import type { Format, ReadRequest, RecordReader } from '../formats/format.js';
import { RecordCursor, WINDOW_END } from '../formats/record-cursor.js';
import { openAtTop, openContent } from '../formats/text/text-file.js';
import { isPart } from '../formats/text/text-reader.js';
import { dateIn } from './dates.js';
import { findMarks } from './find-marks.js';
import { LenientReader } from './lenient-reader.js';

const ENCODING_BYTES = 2 ** 20;
const SAMPLE_RECORDS = 1000;
/** Of the first rows must fit a table, unless the file's name says that it is one. */
const TABLE_SHARE = 0.8;
const TABLE_NAME = /\.(csv|tsv|tab|psv)(\.\w+)?$/i;
const JSON_NAME = /\.(jsonl|ndjson)(\.\w+)?$/i;

/** How a JSON array or object starts, and a line of a log does not. */
const JSON_START =
  /^\s*(?:\[\s*)*(?:\{\s*"[^"\n]*"\s*:|\[\s*(?:"[^"\n]*"|-?[\d.]+|true|false|null)\s*(?:,|\]\s*$)|\[\s*\]\s*$)/;
const JSON_START_LINES = 20;

/** Tried in turn where a file is refused, each only if the refusal names it. */
const WAYS_OUT: Partial<CsvFormat>[] = [{ delimiter: ',' }, { quotes: false }, { header: false }];

export type SampledFile = Omit<ReadRequest, 'format'>;

/** A guess, with the words in which a job would refuse to make it. */
export interface Guess {
  problem: Wording;
  advice?: Wording | undefined;
  options: Partial<CsvFormat>;
}

export interface Found {
  format: CsvFormat;
  compression?: string | undefined;
  guesses: Guess[];
  layout?: CsvLayout | undefined;
}

/** Gives the first records, and errors in place of those that are unreadable. */
export async function sample(
  file: SampledFile,
  format: Format,
  take: (record: unknown, reader: RecordReader) => void,
): Promise<void> {
  const reader = await openReader({ ...file, format });
  const records = new RecordCursor(new LenientReader(reader));
  try {
    for (let left = SAMPLE_RECORDS; left > 0 && (await reader.refill()); )
      for (let record = records.next(); record !== WINDOW_END && left-- > 0; record = records.next())
        take(record, reader);
  } finally {
    reader.close();
  }
}

const unlessRefused = (error: unknown): MaptallyError => {
  if (error instanceof MaptallyError && ['UNREADABLE_INPUT', 'UNKNOWN_COLUMN'].includes(error.code)) return error;
  throw error;
};

async function shareOf(file: SampledFile, format: Format, fits: (record: unknown) => boolean): Promise<number> {
  let [all, fitting] = [0, 0];
  await sample(file, format, (record) => {
    all++;
    fitting += Number(!(record instanceof MaptallyError) && fits(record));
  }).catch(unlessRefused);
  return fitting / (all || 1);
}

async function encodingOf({ file, open }: SampledFile): Promise<Guess | undefined> {
  const buffer = await openContent(file, open());
  await buffer.fill(ENCODING_BYTES).finally(() => buffer.close());
  const top = buffer.bytes.subarray(0, buffer.length);
  const guess = (encoding: string, why: string): Guess => ({
    problem: plain(`${file} ${why}.`),
    advice: phrase`A job must name the encoding.`,
    options: { encoding },
  });
  const marked = byteOrderMark(top)?.name;
  if (marked) return marked.startsWith('utf-16') ? guess('utf-16', 'starts with the mark of UTF-16') : undefined;
  const [even, odd] = [0, 1].map(
    (side) => top.subarray(0, 64).filter((byte, at) => byte === 0 && at % 2 === side).length,
  );
  if (Math.abs(even! - odd!) > Math.min(top.length, 64) / 3)
    return guess(even! > odd! ? 'utf-16be' : 'utf-16le', 'looks like UTF-16');
  const lines = top.subarray(0, top.length < ENCODING_BYTES ? top.length : top.lastIndexOf(10) + 1);
  if (isUtf8(lines)) return undefined;
  // A few damaged lines among good UTF-8 are dirt, and no other encoding.
  const others = lines.toString().replace(/[ -~\s]+/g, '');
  return 2 * others.replaceAll('\ufffd', '').length >= others.length
    ? undefined
    : guess('windows-1252', 'is not UTF-8, and does not say which encoding it has');
}

async function layoutOf({ file, open }: SampledFile, format: CsvFormat): Promise<CsvLayout | MaptallyError> {
  const top = await openAtTop(file, open(), format.encoding);
  return readLayout(top, format)
    .catch(unlessRefused)
    .finally(() => top.buffer.close());
}

function headerGuess(
  { columns, header = [], format, passedOver }: CsvLayout,
  mask: readonly string[],
): Guess | undefined {
  try {
    columns.assertHeaderProven();
    return undefined;
  } catch (error) {
    const isNoName = (cell: string): boolean => /^[-+]?[\d.,]+$/.test(cell) || dateIn(cell, false) !== undefined;
    const isHeader =
      format.header ?? (!header.some(isNoName) || (mask.length > 0 && columns.positionsOf(mask) !== undefined));
    return {
      ...unlessRefused(error).wording,
      options: isHeader ? { header: true, titleRows: passedOver.titleRows } : { header: false },
    };
  }
}

/** Above columns of text alone, a header shows no sign of being one. A job's names prove it, but a profile has none. */
function textHeaderGuess(
  { path, header = [], format, shape, columns }: CsvLayout,
  mask: readonly string[],
): Guess | undefined {
  const isNamed = mask.length > 0 && columns.positionsOf(mask) !== undefined;
  if (format.header !== undefined || format.columns || isNamed || shape.rows.length === 0) return undefined;
  if (shape.kinds.some(isValue)) return undefined;
  const form = (cell: string): string => cell.replace(/\d/g, '0');
  const recurs = (cell: string, at: number): boolean =>
    shape.rows.some(({ cells }) => form(cells[at] ?? '') === form(cell));
  const hasRepeatedHeader = shape.rows.some(({ cells }) => header.every((cell, at) => cells[at] === cell));
  const isData =
    !hasRepeatedHeader && 2 * header.filter((cell, at) => cell !== '' && recurs(cell, at)).length >= header.length;
  return {
    problem: plain(`${path} has only text, so nothing shows whether its first row is a header.`),
    advice: phrase`Say which, with csv({ header: true }) or csv({ header: false }).`,
    options: { header: !isData },
  };
}

function decimalGuess({ path, format, numbers, topRows, dialect }: CsvLayout): Guess | undefined {
  if (format.decimal !== undefined || format.thousands !== undefined) return undefined;
  const { rows } = topRows();
  const marks = findMarks(
    rows.map(({ cells }) => cells),
    String.fromCharCode(dialect.delimiter),
  );
  if (marks)
    return {
      problem: plain(`${path} seems to have ${marks.decimal ? 'decimal commas' : 'marks between thousands'}.`),
      advice: phrase`A job must name the marks, with the options decimal and thousands.`,
      options: marks,
    };
  if (!rows.some(({ cells }) => cells.some((cell, at) => numbers.isAmbiguous(cell.trim(), at)))) return undefined;
  return {
    problem: plain(`${path} does not show whether the point in a number such as 1.200 is a decimal mark.`),
    advice: phrase`Say which, with csv({ decimal: '.' }) or csv({ decimal: ',', thousands: '.' }).`,
    options: { decimal: '.' },
  };
}

/** Settles one doubt after another, until the top of the file reads as a table. Gives the refusal that no option settles. */
async function asTable(file: SampledFile, given: CsvFormat, mask: readonly string[]): Promise<Found | MaptallyError> {
  const guesses: Guess[] = [];
  for (let format = given; ; ) {
    const layout = await layoutOf(file, format);
    const isNew = (options: object): boolean => Object.keys(options).some((name) => !(name in format));
    let guess: Guess | undefined;
    if (layout instanceof MaptallyError) {
      const options = WAYS_OUT.find((way) => isNew(way) && layout.message.includes(Object.keys(way)[0]!));
      if (!options) return layout;
      const delimiter = options.delimiter && /with ("[^"]+") or /.exec(layout.problem)?.[1];
      guess = { ...layout.wording, options: delimiter ? { delimiter: JSON.parse(delimiter) } : options };
    } else {
      guess = [headerGuess(layout, mask), textHeaderGuess(layout, mask), decimalGuess(layout)].find(
        (one) => one && isNew(one.options),
      );
      const columns = Array.from({ length: layout.shape.width }, (_, at) => `column${at + 1}`);
      if (!guess && format.header === false && !format.columns && columns.length > 0) format = { ...format, columns };
      else if (!guess) return { format, guesses, layout };
    }
    if (guess) guesses.push(guess);
    format = { ...guess?.options, ...format };
  }
}

/** The lines of one JSON value are no records, whether they are read as text, as a table or as JSON Lines. */
async function assertNotOneJsonValue(file: SampledFile, encoding: string | undefined): Promise<void> {
  const lines: string[] = [];
  await sample(file, { format: 'lines', ...(encoding && { encoding }) }, (line) => {
    if (typeof line === 'string' && line.trim() !== '' && lines.length < JSON_START_LINES) lines.push(line.trim());
  }).catch(unlessRefused);
  const [first = '', second] = lines;
  const isArray = first.startsWith('[');
  if (!JSON_START.test(lines.map((line) => line.slice(0, 1000)).join('\n'))) return;
  // A line that ends a value can only be all of an array. One that is cut short is dirt in JSON Lines.
  const goesOn = /[[{,]$/.test(first) || /^[,\]]/.test(second ?? '');
  const isDirt = !isArray && second?.startsWith('{');
  if (goesOn ? isDirt : !isArray || second !== undefined || !first.endsWith(']') || isPart(file.file)) return;
  throw unreadableInput(
    plain(`${file.file} is one JSON ${isArray ? 'array' : 'object'}, not JSON Lines.`),
    plain(
      `Put each record on a line of its own, as jq -c '${isArray ? '.[]' : '.'}' does. To profile its lines, give --format lines.`,
    ),
  );
}

async function textFormat(file: SampledFile, given: Partial<CsvFormat>, mask: readonly string[]): Promise<Found> {
  const { format: asked, encoding, ...others } = given;
  const plainly = (format: string): Found => ({ format: { ...given, format }, guesses: [] });
  const isTable = asked === 'csv' || (!asked && Object.keys(others).length > 0);
  if (!isTable && asked !== 'lines') await assertNotOneJsonValue(file, encoding);
  if (asked && asked !== 'csv') return plainly(asked);
  const isJson = (record: unknown): boolean => typeof record === 'object';
  if (!isTable && (JSON_NAME.test(file.file) || (await shareOf(file, plainly('jsonl').format, isJson)) > 0.5))
    return plainly('jsonl');
  const table = await asTable(file, { ...given, format: 'csv' }, mask);
  const mustBe = isTable || TABLE_NAME.test(file.file);
  if (table instanceof MaptallyError) {
    if (isTable) throw table;
    return { ...plainly('lines'), guesses: mustBe ? [{ ...table.wording, options: { format: 'lines' } }] : [] };
  }
  const { shape, passedOver } = table.layout!;
  // Any text has a line with a comma, and all above it could pass for titles.
  const isMostlyTable = shape.width > 1 && shape.rows.length + 1 >= 2 * passedOver.titleRows;
  const fits =
    mustBe ||
    (isMostlyTable && (shape.rows.length === 0 || (await shareOf(file, table.format, () => true)) >= TABLE_SHARE));
  return fits ? table : plainly('lines');
}

/** How to read a file. `given` has what the user has said, and what earlier files have shown. */
export async function findFormat(
  file: SampledFile,
  given: Partial<CsvFormat>,
  mask: readonly string[],
): Promise<Found> {
  const source = file.open();
  const head = Buffer.alloc(Math.max(MAGIC_BYTES, 32));
  let length: number;
  try {
    length = await source.read(head, 0);
  } finally {
    source.close();
  }
  const start = head.toString('latin1', 0, length);
  const binary = /^PAR[1E][^ -~\n]/.test(start)
    ? 'parquet'
    : start.startsWith('\x89maptally pairs')
      ? 'pairs'
      : undefined;
  if (binary) return { format: { ...given, format: binary }, guesses: [] };
  const guess = given.encoding === undefined ? await encodingOf(file) : undefined;
  const found = await textFormat(file, { ...guess?.options, ...given }, mask);
  return {
    ...found,
    compression: codecOf(file.file, head.subarray(0, length)),
    guesses: [...(guess ? [guess] : []), ...found.guesses],
  };
}
