// Any of the first rows could be the header, with those above it as titles. Evidence chooses among them, in this order:
// the job's options, the names that it requires, the kinds of the cells, and an empty row that sets the titles apart.
// A choice that no evidence singles out is only a guess, which holds if the job asks for one of the header's names.

import { type Phrase, phrase, plain } from '../../../../base/text/phrase.js';
import { plural } from '../../../../base/text/units.js';
import { declaredFields } from '../../schema/field-names.js';
import type { CsvFormat } from '../options.js';
import { comparableName } from '../rows/columns.js';
import { columnKinds, isValue, type Kind } from './cell-kinds.js';
import { areAsWide, type SampleRow, usualWidth } from './sample.js';
import { hasPadding } from './table-shape.js';

export const MOST_TITLE_ROWS = 50;
const RIVAL_ROWS = 12;
/** With fewer values under it, a text is as likely to be a value of a mixed column as its name. */
const VALUES_THAT_PROVE_A_NAME = 3;

export interface HeaderChoice {
  /** Among the rows. */
  index: number;
  /** If it is a guess: what else the rows could be. */
  unproven?: Phrase | undefined;
}

/** One way to read the rows: this one is the header. */
class Candidate {
  readonly row: SampleRow;
  readonly above: readonly SampleRow[];
  #below: SampleRow[] | undefined;
  #kinds: Kind[] | undefined;

  constructor(
    private readonly rows: readonly SampleRow[],
    readonly index: number,
  ) {
    this.row = rows[index]!;
    this.above = rows.slice(0, index);
  }

  /** The rows of its table. */
  get below(): readonly SampleRow[] {
    this.#below ??= this.rows.slice(this.index + 1).filter(({ cells }) => areAsWide(cells, this.row.cells));
    return this.#below;
  }

  get line(): Phrase {
    return plain(this.row.place.line + 1);
  }

  /** Whether it holds a number, a date or the like where the rows below do too. */
  get looksLikeData(): boolean {
    return this.row.kinds.some(
      (kind, column) => isValue(kind) && [kind, 'empty'].includes(this.kinds[column]!) && !this.isQuotedAsName(column),
    );
  }

  /** Whether it has only names, and some of them stand over columns of values. */
  get namesValues(): boolean {
    return this.namedValueColumns.length > 0 && !this.looksLikeData;
  }

  /** Whether it is the only text in those columns, and they are too long for that to be chance. */
  get namesManyValues(): boolean {
    const kinds = this.namedValueColumns.flatMap((column) => this.below.map((row) => row.kinds[column]));
    return this.namesValues && !kinds.includes('text') && kinds.filter(isValue).length >= VALUES_THAT_PROVE_A_NAME;
  }

  get isSetApart(): boolean {
    return this.index > 0 && this.lastGap === this.index;
  }

  /** Whether it is a row of names under an empty one, and no row above could be a header, as "Printed,2026-01-01" cannot. */
  get isUnderDetails(): boolean {
    const { row, above } = this;
    if (!above.some(isDetail) || !this.isSetApart || row.kinds.some(isValue)) return false;
    // One row that holds a value and stands alone is no table. For more, this row must name columns of values.
    if (!this.namesValues) return above.length === 1 && above[0]!.kinds.some(isValue);
    return above.every((title) => isDetail(title) || title.filled < 2);
  }

  /** The last row up to this one that has an empty row above it, unless all rows have. */
  get lastGap(): number {
    const isDoubleSpaced = this.below.length > 1 && this.below.every(isAfterGap);
    return isDoubleSpaced ? -1 : [...this.above, this.row].findLastIndex(isAfterGap);
  }

  private get kinds(): Kind[] {
    this.#kinds ??= columnKinds(this.below, this.row.cells.length);
    return this.#kinds;
  }

  private get namedValueColumns(): number[] {
    return this.row.kinds.flatMap((kind, column) => (kind === 'text' && isValue(this.kinds[column]) ? [column] : []));
  }

  /** A writer that quotes a number here and not below, or not the texts beside it, means it as a name. */
  private isQuotedAsName(column: number): boolean {
    const { row } = this;
    const values = this.below.filter(({ kinds }) => isValue(kinds[column]));
    if (!row.isQuotedFreely(column)) return false;
    if (values.length > 0) return !values.every((other) => other.isQuotedFreely(column));
    return !row.kinds.some((kind, other) => kind === 'text' && row.isQuotedFreely(other));
  }
}

const isAfterGap = (row: SampleRow): boolean => row.place.afterGap;
const isDetail = ({ kinds, cells }: SampleRow): boolean => kinds.some(isValue) || cells[0]!.endsWith(':');
const isComment = ({ cells }: SampleRow): boolean => /^(?:#|\/\/|--)\s*\S/.test(cells[0]!);
const isProse = (row: SampleRow): boolean => isComment(row) || row.cells[0]!.endsWith(':') || hasPadding(row.written);
const firstFilled = ({ cells }: SampleRow): number => cells.findIndex((cell) => cell !== '');

/** A title has another width than the header, or fewer cells with text. To leave only an index unnamed is a header's way. */
function couldBeTitle(row: SampleRow, header: SampleRow): boolean {
  if (!areAsWide(row.cells, header.cells)) return row.cells.length < header.cells.length || row.filled < header.filled;
  const lacksOnlyFirst = row.filled === header.filled - 1 && row.cells[firstFilled(header)] === '' && row.filled > 1;
  return row.filled < header.filled && !lacksOnlyFirst;
}

/** Whether a row is as wide as the table, and is worded as columns are and titles are not. */
const hasOnlyCodeNames = ({ cells }: SampleRow, table: SampleRow): boolean =>
  cells.length === table.cells.length && cells.every((cell) => /^(?:[a-z_]\w*)?$/.test(cell));

/** Whether the rows above are so much more like titles than like a header that it is the better guess. */
function isLikely({ row, above, below, looksLikeData, lastGap }: Candidate, width: number): boolean {
  const margin = firstFilled(row);
  const isSlight = (title: SampleRow): boolean =>
    firstFilled(title) <= margin &&
    (looksLikeData || below.length === 0
      ? title.filled === 1 && (width - margin > 2 || title.cells.length === 1 || !looksLikeData)
      : 2 * title.filled <= width - margin);
  return row.kinds.includes('text') && above.every((title, index) => index < lastGap || isSlight(title));
}

/** Without a name to go by, the evidence is in the cells. */
function chooseByCells(all: readonly Candidate[], width: number): HeaderChoice {
  const possible = all.filter(
    ({ row, above, index, isUnderDetails }) =>
      index > 0 &&
      row.cells.length > 1 &&
      row.cells.length >= width - 1 &&
      (isUnderDetails || above.every((title) => couldBeTitle(title, row))),
  );
  // Under a row that is nearly full and names values itself, a row of text is only a row with an odd value.
  const followsHeader = ({ index, isSetApart }: Candidate): boolean =>
    !isSetApart && 2 * all[index - 1]!.row.filled > width && all[index - 1]!.namesValues;
  const naming = possible.filter((candidate) => candidate.namesValues && !followsHeader(candidate));
  const evident = naming.find(({ isUnderDetails }) => isUnderDetails) ?? naming[0];
  if (evident) {
    const unproven = phrase`the row above line ${evident.line} could be a title, or a header that lacks some names`;
    const mayBeRow = !evident.isSetApart && hasOnlyCodeNames(evident.above.at(-1)!, evident.row);
    return { index: evident.index, unproven: mayBeRow ? unproven : undefined };
  }

  const likely = possible.findLast((candidate) => isLikely(candidate, width));
  if (!likely) return { index: 0 };
  if (likely.isSetApart && !likely.looksLikeData && likely === possible.at(-1)) return { index: likely.index };
  const titles = plain(plural(likely.index, 'row'));
  return {
    index: likely.index,
    unproven: phrase`the ${titles} above line ${likely.line} could be titles or part of the table`,
  };
}

/** A later row that is as much like a header, which would make the chosen one a title. */
function rivalOf(chosen: Candidate, all: readonly Candidate[]): Candidate | undefined {
  const { row } = chosen;
  const names = new Set(row.cells.map(comparableName));
  for (const later of all.slice(chosen.index + 1, chosen.index + RIVAL_ROWS)) {
    if (later.row.cells.some((cell) => cell !== '' && names.has(comparableName(cell)))) return undefined;
    const isAsFull = later.row.filled >= row.filled;
    const isAllText = !later.row.kinds.some(isValue);
    if (isAsFull && isAllText && (later.isSetApart || isProse(row) ? later.namesValues : later.namesManyValues))
      return later;
    // Rows of data have begun, and a header that follows them is another table's.
    if (later.index > chosen.index + 2 && !later.row.cells[0]!.endsWith(':') && !isAllText) return undefined;
  }
  return undefined;
}

/** The columns that a job's schema reads. Some may be optional, so any one of them confirms a header. */
export const schemaNames = ({ schema, columns }: CsvFormat): readonly string[] =>
  schema && !columns ? declaredFields(schema) : [];

export function hasNames({ cells }: SampleRow, names: readonly string[]): boolean {
  const present = new Set(cells.map(comparableName));
  return names.every((name) => present.has(comparableName(name)));
}

/** `rows` must not be empty. */
export function findHeader(rows: readonly SampleRow[], format: CsvFormat): HeaderChoice {
  const most = format.titleRows === undefined ? MOST_TITLE_ROWS : 0;
  const all = rows.slice(0, most + 1).map((_, index) => new Candidate(rows, index));
  const expected = format.columns ?? format.require ?? schemaNames(format);
  // Rows of data above the names belong to a file without a header, to which another was joined.
  const named = expected.length > 0 ? all.find(({ row }) => hasNames(row, expected)) : undefined;
  if (named && (named.isSetApart || named.above.every((title) => couldBeTitle(title, named.row)))) {
    return { index: named.index };
  }

  const { index, unproven } = chooseByCells(all, usualWidth(rows));
  return { index, unproven: unproven ?? doubtAbout(all[index]!, all, format) };
}

/** What else than a header the chosen row could be. */
function doubtAbout(chosen: Candidate, all: readonly Candidate[], format: CsvFormat): Phrase | undefined {
  const { row, line, index } = chosen;
  // A job that brings its own names never asks for the header's, so it would not notice a file that has none.
  const isUnchecked = format.titleRows === undefined && format.columns?.every((name) => !hasNames(row, [name]));
  if ((format.header === undefined || isUnchecked) && chosen.looksLikeData)
    return phrase`line ${line} holds numbers, dates or the like, as a row of data would`;
  if (/^\s*<(?:[!?]|html)/i.test(row.cells[0]!)) return phrase`line ${line} starts a page of HTML or XML`;
  const next = all[index + 1]?.row;
  // Prose is the header only if the row below it cannot be.
  const isRemark = isComment(row) && hasPadding(row.written);
  if (next && isProse(row) && (isComment(next) || (!isProse(next) && (!next.kinds.some(isValue) || isRemark))))
    return phrase`line ${line} could be a title, or a comment for csv({ comment: '#' })`;
  const rival = rivalOf(chosen, all);
  return rival && phrase`line ${line} could be a title above a header on line ${rival.line}`;
}
