import { isDeepStrictEqual } from 'node:util';
import { MaptallyError, usageError } from '../../base/errors/maptally-error.js';
import { plain, type Wording, withoutData } from '../../base/text/phrase.js';
import { quote } from '../../base/text/printable.js';
import type { Doubt, InputReading } from '../../tracker/report/profile.js';
import type { CsvFormat } from '../formats/csv/options.js';
import { Row } from '../formats/csv/rows/row.js';
import { validateFormat } from '../formats/find-format.js';
import { DateEvidence } from './date-evidence.js';
import { type Found, findFormat, type Guess, type SampledFile, sample } from './find-format.js';
import { formatCode, optionsCode } from './format-code.js';
import { type KnownColumn, MOST_COLUMNS, type ProfilePlan } from './profile-plan.js';
import { asObject, columnsOfTable, Field, indexesOfTable, isMasked, maskOfCells } from './record-columns.js';

const MOST_FILES = 100;

const isText = (format: string): boolean => format !== 'parquet' && format !== 'pairs';

export interface SurveyRequest {
  /** The format and its options, as far as the user has said. */
  given: Partial<CsvFormat>;
  mask: readonly string[];
  splitBytes: number;
}

export interface Survey {
  plan: ProfilePlan;
  reading: InputReading;
  /** The columns that some CSV files lack. */
  notEverywhere: Set<string>;
}

/** What the first records of the files show. */
class FirstRecords {
  readonly columns = new Map<string, KnownColumn>();
  readonly tables: Set<string>[] = [];
  readonly dates = new DateEvidence();
  readonly unseenMasks: Set<string>;
  private readonly root: Field;

  constructor(private readonly mask: readonly string[]) {
    this.unseenMasks = new Set(mask);
    this.root = new Field([], mask);
  }

  async read(file: SampledFile, { format, layout }: Found): Promise<void> {
    const { mask, unseenMasks } = this;
    const columns = layout ? columnsOfTable(layout, mask) : [];
    const indexes = layout ? indexesOfTable(layout) : [];
    if (layout) {
      for (const name of mask) if (layout.columns.positionsOf(maskOfCells(layout, [name]))) unseenMasks.delete(name);
      // A first row without the masked names may be data.
      if (!layout.columns.positionsOf(maskOfCells(layout, mask))) return;
      for (const column of columns) this.note(column);
      this.tables.push(new Set(columns.map(({ name }) => name)));
    }
    await sample(file, format, (record, reader) => {
      if (record instanceof MaptallyError) return;
      if (record instanceof Row) {
        for (const [at, { name }] of columns.entries()) this.dates.note(name, record.cell(indexes[at]!));
        return;
      }
      for (const name of unseenMasks) {
        const isSide = { lines: ['line'], pairs: ['key', 'value'] }[format.format]?.includes(name);
        if (isSide || reader.textWithout([name]) !== reader.textWithout([])) unseenMasks.delete(name);
      }
      this.root.visit(asObject(record, format), ({ name, path, masked }, cell) => {
        this.note({ name, path, masked });
        this.dates.note(name, cell);
        // A record that is hidden whole shows no difference above.
        if (masked) for (const each of unseenMasks) if (isMasked(path, [each])) unseenMasks.delete(each);
      });
    });
  }

  private note(column: KnownColumn): void {
    if (!this.columns.has(column.name) && this.columns.size < MOST_COLUMNS) this.columns.set(column.name, column);
  }
}

/** One format for all files: each is read with the options that those before it have needed. */
async function commonFormat(
  files: readonly SampledFile[],
  { given, mask }: SurveyRequest,
): Promise<[SampledFile, Found][]> {
  const all: [SampledFile, Found][] = [];
  for (const file of files) {
    const [first, earlier] = all.at(-1) ?? [];
    const alone = await findFormat(file, given, mask);
    const [before, own] = [earlier?.format.format ?? alone.format.format, alone.format.format];
    // A small or dirty file of any text format may look like mere lines.
    if (before !== own && !(own === 'lines' && isText(before)) && !(before === 'lines' && own === 'csv')) {
      throw usageError(
        plain(`${first!.file} reads as ${before}(), but ${file.file} as ${own}().`),
        plain('Profile each kind of file by itself, or give --format.'),
      );
    }
    const isAlike = !earlier || isDeepStrictEqual(earlier.format, alone.format);
    const found = isAlike ? alone : await findFormat(file, earlier.format, mask);
    validateFormat(found.format, 'input');
    all.push([file, found]);
  }
  return all;
}

function doubtsOf(guesses: readonly Guess[], mask: readonly string[]): Doubt[] {
  const shown = (wording: Wording): string => (mask.length > 0 ? withoutData(wording, () => false) : String(wording));
  const firsts = guesses.filter(
    (guess, at) => guesses.findIndex(({ options }) => isDeepStrictEqual(options, guess.options)) === at,
  );
  return firsts.map(({ problem, advice, options }) => ({
    problem: shown(problem),
    advice: advice && shown(advice),
    assumed: optionsCode(options),
  }));
}

/** Looks at the tops of the first files, and decides how a profile reads them all. */
export async function survey(files: readonly SampledFile[], request: SurveyRequest): Promise<Survey> {
  const { given, mask, splitBytes } = request;
  const all = await commonFormat(files.filter(({ fileBytes }) => fileBytes !== 0).slice(0, MOST_FILES), request);
  const last: Found = all.at(-1)?.[1] ?? { format: { format: 'lines', ...given }, guesses: [] };
  const { format, compression, layout } = last;
  const first = new FirstRecords(mask);
  for (const [file, found] of all) await first.read(file, found);
  const [unseen] = first.unseenMasks;
  if (unseen !== undefined && all.length > 0)
    throw usageError(
      plain(`--mask names ${quote(unseen)}, but the first records have no such column or field.`),
      plain('Check its spelling. Nothing was profiled, since the column that you mean would have been shown.'),
    );

  const doubts = doubtsOf(
    all.flatMap(([, { guesses }]) => guesses),
    mask,
  );
  doubts.push(...first.dates.doubts());
  const columns = [...first.columns.values()].map((column) => ({
    ...column,
    dayFirst: first.dates.dayFirst(column.name),
  }));
  const mostTasks = files.reduce(
    (tasks, { fileBytes = 0 }) => tasks + Math.max(1, Math.ceil(fileBytes / splitBytes)),
    0,
  );
  return {
    plan: {
      format,
      columns,
      mask,
      dayFirst: first.dates.dayFirst(),
      spareColumns: Math.floor((MOST_COLUMNS - columns.length) / (mostTasks || 1)),
    },
    reading: {
      ...{ input: formatCode(format), format: format.format, compression, doubts },
      encoding: isText(format.format) ? (format.encoding ?? 'utf-8') : undefined,
      delimiter: layout && String.fromCharCode(layout.dialect.delimiter),
      header: layout && format.header !== false,
    },
    notEverywhere: new Set(columns.flatMap(({ name }) => (first.tables.every((table) => table.has(name)) ? [] : name))),
  };
}
