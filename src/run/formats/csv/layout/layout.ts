import { basename } from 'node:path';
import { type MaptallyError, unreadableInput } from '../../../../base/errors/maptally-error.js';
import { ENCODING_ADVICE } from '../../../../base/text/encoding.js';
import { phrase, plain } from '../../../../base/text/phrase.js';
import { plural } from '../../../../base/text/units.js';
import type { PassedOver } from '../../../../tracker/report/report.js';
import type { TextFile } from '../../text/text-file.js';
import { isPart } from '../../text/text-reader.js';
import type { CsvFormat } from '../options.js';
import { Columns, comparableName } from '../rows/columns.js';
import { NumberParser } from '../rows/number-parser.js';
import { type Dialect, LINE_BREAK } from '../rows/parse-row.js';
import { SwallowedRows } from '../swallowed-rows.js';
import { type TopRows, Totals } from '../totals/totals.js';
import { isPointDecimal } from './decimal-mark.js';
import { hasNames, MOST_TITLE_ROWS, schemaNames } from './find-header.js';
import { rowsOf, type SampleRow, usualWidth } from './sample.js';
import { TableShape } from './table-shape.js';
import { assertTitlesAreNoData } from './titles.js';
import { bytesOfLines, headingOf, linesAboveData, passedOverAt, readTop, type Top } from './top.js';
import { type RowTest, statedTotals } from './total-rows.js';

const TOTALS_BY_TOP = new WeakMap<Top, Totals>();
const MARKUP = /^\s*(?:[<{]|\[[{"])/;

/** What the top of a CSV file says about all of it. Every split of the file works out the same one. */
export interface CsvLayout {
  path: string;
  /** Whether a job has written the file. */
  isPart: boolean;
  format: CsvFormat;
  dialect: Dialect;
  columns: Columns;
  numbers: NumberParser;
  shape: TableShape;
  swallowed: SwallowedRows;
  /** All rows of data in the sample, for the rare question that the first ones cannot settle. */
  topRows(): TopRows;
  /** Finds totals that the job has not stated, unless it says that there are none. */
  totals: Totals | undefined;
  isStatedTotal: RowTest | undefined;
  /** The header's names, and the header itself if the file has no record to prove it. */
  names: readonly string[] | undefined;
  loneHeader: SampleRow | undefined;
  /** The header as the file has it, unless the job says that it never stands again. */
  header: readonly string[] | undefined;
  isUnderlined: boolean;
  /** Whether a row that equals the header may be passed over unasked. */
  repeatsAreHeaders: boolean;
  /** The `sep=` line and the titles, which stand again where files were joined. */
  titles: readonly string[];
  /** The header's line, if titles or footers may stand above it where it stands again. */
  joinedAt: string | undefined;
  footerRows: number | undefined;
  /** Whether the job says that its files have a footer, whatever holds for this one. */
  expectsFooter: boolean;
  /** Whether only the file's first line, and not the job, says that it has none. */
  deniesFooter: boolean;
  /** Whether the header stands again among the first rows. */
  isJoined: boolean;
  /** Whether the titles look like comments, which may then stand among the rows too. */
  mayHaveComments: boolean;
  /** The lines above the data: how many, what they are, where they end, and those needed to read a row again. */
  topLines: number;
  passedOver: PassedOver;
  dataStart: number;
  heading: Buffer;
  titlesAt: [start: number, end: number] | undefined;
}

/** A last column with no name and no content is only a trailing separator. */
function namedWidth({ cells: names }: SampleRow, data: readonly SampleRow[]): number {
  const unused = names.length > 1 && names.at(-1) === '' && data.every(({ cells }) => !cells[names.length - 1]);
  return names.length - Number(unused);
}

function widthOf({ header, model, data, format, preambleLines }: Top, path: string): number {
  const given = format.columns?.length;
  if (!header) return given ?? model?.cells.length ?? 0;
  const named = namedWidth(header, data);
  const where = phrase`The header of ${plain(path)}, on line ${plain(header.place.line + 1)}, has ${plain(plural(named, 'column'))}`;
  if (given !== undefined && ![named, header.cells.length, usualWidth(data)].includes(given)) {
    throw unreadableInput(
      phrase`${where}, but the job's columns are ${plain(given)}.`,
      phrase`Mend csv({ columns }), or give csv() its delimiter or titleRows.`,
    );
  }
  const names = format.columns ?? [];
  const isMoved = (name: string, at: number): boolean => comparableName(name) !== comparableName(header.cells[at]!);
  if (given === named && hasNames(header, names) && names.some(isMoved)) {
    throw unreadableInput(
      phrase`${where} with the names of the job's columns, but in another order.`,
      phrase`To read each file by its own header, use csv({ require }) in place of columns. To rename by position, use csv({ header: false, titleRows: ${plain(header.place.line + header.place.lines - preambleLines)}, columns }).`,
    );
  }
  // R writes no name for its first column. Were the extra cells accepted, each name would stand over the wrong column.
  const lacksName = data.length > 1 && data.every(({ cells }) => cells.length === named + 1);
  if (format.ragged && given === undefined && lacksName && data.some(({ cells }) => cells.at(-1) !== '')) {
    throw unreadableInput(
      phrase`${where}, but its rows have one more, so it is not clear which column has no name.`,
      phrase`Name them all with csv({ header: true, columns }).`,
    );
  }
  return given ?? named;
}

function assertHeaderReadable(header: SampleRow, file: TextFile, swallowed: SwallowedRows | undefined): void {
  const { line, lines } = header.place;
  const where = phrase`The header of ${plain(file.buffer.path)}, on line ${plain(line + 1)},`;
  if (file.encoding.decode(bytesOfLines(file, line, line + lines)) === undefined) {
    const problem = phrase`${where} has bytes that are not valid in the encoding ${plain(file.encoding.name)}.`;
    throw unreadableInput(problem, ENCODING_ADVICE);
  }
  if (header.wellFormed && !(lines > 1 && swallowed?.areInHeader(header.written))) return;
  throw unreadableInput(
    phrase`${where} has a stray quote.`,
    phrase`Mend it, or give csv() its delimiter, titleRows, escape or quotes.`,
  );
}

function columnsOf(top: Top, path: string, width: number): Columns {
  const { format, header, titles, data, unproven, preambleLines } = top;
  const names = format.columns ?? header?.cells.slice(0, width).map((name) => name.trim());
  const titleRowsFor = (name: string): number | undefined => {
    const others = header && !format.columns ? [...titles, ...data.slice(0, MOST_TITLE_ROWS)] : [];
    const row = others.find((other) => hasNames(other, [name]));
    return row && row.place.line - preambleLines;
  };
  const columns = new Columns({ path, format, names, width, titlesFound: titles.length, titleRowsFor, unproven });
  // The job's own names say nothing of the file's header, and without rows it will ask for none.
  if (format.columns) columns.assertHeaderProven();
  if (header ?? data[0]) for (const name of format.require ?? []) columns.indexOf(name);
  // To ask for a name that is there confirms the header.
  for (const name of schemaNames(format)) columns.has(name);
  if (data.length === 0 && top.rest.whole) columns.assertHeaderProven();
  return columns;
}

export const lacksHeader = (path: string): MaptallyError =>
  unreadableInput(
    phrase`${plain(path)} has no records, and does not show the header that is expected, so it may be no table at all.`,
    phrase`Look at the file, and fetch it again or leave it out. If its header is right, name a column with csv({ require }).`,
  );

/** The header of a file without records, unless the job's names vouch for it. A part of any tool's output may be empty. */
function loneHeaderOf({ format, header, rest, text }: Top, shape: TableShape, path: string): SampleRow | undefined {
  if (format.header === false || !rest.whole || shape.rows.length > 0 || /^part-/.test(basename(path)))
    return undefined;
  if (text.trim() === '') {
    if (format.emptyFiles) return undefined;
    throw unreadableInput(
      phrase`${plain(path)} has no records and no header, so it may be a download that failed.`,
      phrase`Fetch it again or leave it out. If its writer leaves a file empty when there are no rows, use csv({ emptyFiles: true }).`,
    );
  }
  if (header && format.require?.length && !format.columns) return undefined;
  if (!header || MARKUP.test(header.written[0]!)) throw lacksHeader(path);
  const declared = schemaNames(format);
  if (declared.length === 0) return header;
  if (declared.some((name) => hasNames(header, [name]))) return undefined;
  throw lacksHeader(path);
}

/** Looks at the top of a file without consuming any of it. */
export async function readLayout(file: TextFile, given: CsvFormat): Promise<CsvLayout> {
  const { path, offset } = file.buffer;
  const top = await readTop(file, given);
  const { format, dialect, header, data, rest } = top;
  const delimiter = String.fromCharCode(dialect.delimiter);
  const textOf = ({ written }: SampleRow): string => written.join(delimiter).trim();
  if (header && !header.wellFormed) assertHeaderReadable(header, file, undefined);
  const shape = new TableShape(data, widthOf(top, path), format.ragged ?? false);
  const swallowed = new SwallowedRows(shape, dialect);
  if (header) assertHeaderReadable(header, file, format.quotes === undefined ? swallowed : undefined);

  const stated = top.text.slice(0, top.text.length - rest.text.length).split(LINE_BREAK);
  assertTitlesAreNoData(top, stated, shape, path);
  const columns = columnsOf(top, path, shape.width);
  const loneHeader = loneHeaderOf(top, shape, path);

  const topLines = linesAboveData(top);
  const isStatedTotal = (header ?? data[0]) && statedTotals(format, columns);
  const isUnstated = ({ cells }: SampleRow): boolean => !isStatedTotal?.((column) => cells[column]);
  let rows: SampleRow[] | undefined;
  const topRows = (): TopRows => {
    rows ??= rowsOf(rest, dialect, Number.POSITIVE_INFINITY).filter(
      (row) => row.place.line >= topLines && isUnstated(row),
    );
    return { rows, whole: rest.whole };
  };
  // Only where commas are the likelier decimal mark is a closer look worth its time.
  const numberRows = (): readonly SampleRow[] => (delimiter === ';' ? topRows().rows : data);
  const statesMarks = format.decimal !== undefined || format.thousands !== undefined;
  const numbers = new NumberParser(format, (column) => statesMarks || isPointDecimal(numberRows(), column, delimiter));
  // What a job wrote is data, whatever it looks like.
  const isAllData = format.totalRows === false || (isPart(path) && !given.footerRows);
  if (!isAllData && !TOTALS_BY_TOP.has(top)) {
    TOTALS_BY_TOP.set(top, new Totals(shape, shape.rows.filter(isUnstated), topRows, numbers.mark, rest.whole));
  }
  const totals = TOTALS_BY_TOP.get(top);
  const titles = [...stated.map((line) => line.trim()), ...top.titles.map(textOf)].filter(Boolean);
  const repeatable = format.repeatedHeaders === false ? undefined : header;
  const headerLine = repeatable?.written.join(delimiter).trimEnd();
  const isJoined = data.some((row) => header && textOf(row) === textOf(header));
  const isLikeComment = (row: SampleRow): boolean => textOf(row).startsWith('#');
  return {
    // With a spread in first place, V8 would give each layout a hidden class of its own.
    path,
    isPart: isPart(path),
    ...{ format, dialect, shape, swallowed, topRows, titles, topLines, isJoined },
    ...{ columns, totals, isStatedTotal, loneHeader, names: header?.cells },
    numbers,
    header: repeatable?.cells.slice(0, shape.width),
    isUnderlined: top.underline !== undefined,
    // One word is often a value too, and a job writes its header only once in each part.
    repeatsAreHeaders: format.repeatedHeaders ?? (shape.width > 1 && !isPart(path)),
    joinedAt: shape.width > 1 || titles.length > 0 || format.footerRows || isJoined ? headerLine : undefined,
    footerRows: format.footerRows,
    expectsFooter: Boolean(given.footerRows),
    deniesFooter: top.saysNoFooter && given.footerRows !== 0,
    mayHaveComments: top.titles.some(isLikeComment) && !isLikeComment(header!),
    passedOver: passedOverAt(top, file),
    dataStart: offset + bytesOfLines(file, 0, topLines).length,
    ...headingOf(top, file, given),
  };
}
