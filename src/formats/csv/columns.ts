import { MaptallyError } from '../../errors/maptally-error.js';
import { didYouMean, isAlike } from '../../errors/nearest.js';
import type { Column, CsvFormat } from '../../job/formats.js';
import { type Fields, type ObjectBuilder, objectBuilder } from '../../job/shape.js';
import { describeValue, quote } from '../../text/printable.js';
import { plural } from '../../text/units.js';

const DUPLICATE = -1;
const MOST_LISTED = 60;
const COMPARED_SPELLINGS = 4;
const MOST_SPELLINGS = 10_000;

/** The form in which names are compared. `trim` also drops the byte order marks of joined files. */
export const comparableName = (name: string): string => name.trim().toLowerCase().normalize();

interface ColumnsOptions {
  path: string;
  format: CsvFormat;
  /** Undefined for a file whose columns have only positions. */
  names: readonly string[] | undefined;
  width: number;
  /** How many rows above the header were taken for titles. */
  titlesFound: number;
  /** The `titleRows` that would make a row near the top which has this name the header, if there is one. */
  titleRowsFor(name: string): number | undefined;
  /** Why the row that was taken for the header may be none. */
  doubt: string | undefined;
}

/** The columns of one file. */
export class Columns {
  private readonly byName = new Map<string, number>();
  /** Each spelling that the job has used, so that a row's look-up is a single one. */
  private readonly asked = new Map<Column, number>();
  private readonly firstAsked: Column[] = [];
  private readonly firstIndexes: number[] = [];
  private doubt: string | undefined;
  private builder: ObjectBuilder | undefined = undefined;

  constructor(private readonly file: ColumnsOptions) {
    this.doubt = file.doubt;
    for (const [index, name] of (file.names ?? []).map(comparableName).entries()) {
      this.byName.set(name, this.byName.has(name) ? DUPLICATE : index);
    }
  }

  indexOf(column: Column): number {
    const { firstAsked } = this;
    // A job's names are nearly always a few literals, which compare faster than they hash.
    for (let at = 0; at < firstAsked.length; at++) if (firstAsked[at] === column) return this.firstIndexes[at]!;
    return this.asked.get(column) ?? this.resolve(column);
  }

  has(column: Column): boolean {
    if (typeof column === 'string') return this.byName.has(comparableName(column));
    return Number.isInteger(column) && column >= 0 && column < this.file.width;
  }

  /** A cell for each column, by its name. */
  objectOf(cells: readonly string[]): Fields {
    this.builder ??= objectBuilder(this.allNames());
    return this.builder(cells);
  }

  /** All names, for a use that names none itself and so could not notice a wrong header. */
  private allNames(): readonly string[] {
    this.assertHeaderSure();
    const names = this.file.names ?? Array.from({ length: this.file.width }, (_, index) => String(index));
    // A pandas index column has no name, and several such would overwrite each other.
    const unique = names.map((name, index) =>
      name === '' && this.byName.get('') === DUPLICATE ? String(index) : name,
    );
    if (this.file.names) for (const name of unique) if (this.has(name)) this.indexOf(name);
    return unique;
  }

  assertPositionsAllowed(): void {
    if (this.file.format.header === undefined) {
      throw new MaptallyError(
        'UNKNOWN_COLUMN',
        'Cells can be read by position only if the job says what the first row is.',
        {
          advice: 'Write csv({ header: true }) or csv({ header: false }).',
        },
      );
    }
    this.assertHeaderSure();
  }

  private assertHeaderSure(): void {
    if (this.doubt === undefined) return;
    throw new MaptallyError(
      'UNKNOWN_COLUMN',
      `It is not clear where the data of ${this.file.path} starts: ${this.doubt}.`,
      {
        advice: 'Say so with csv({ header: true, titleRows: N }) or csv({ header: false }).',
      },
    );
  }

  private resolve(column: Column): number {
    const index = typeof column === 'string' ? this.named(column) : this.positioned(column);
    if (this.firstAsked.length < COMPARED_SPELLINGS) {
      this.firstAsked.push(column);
      this.firstIndexes.push(index);
    } else if (this.asked.size < MOST_SPELLINGS) this.asked.set(column, index);
    return index;
  }

  private named(name: string): number {
    const index = this.byName.get(comparableName(name));
    if (index === DUPLICATE) {
      const advice =
        'Read it by position with csv({ header: true }), or rename the columns with csv({ header: true, columns }).';
      throw this.error(`has more than one column ${quote(name)}`, advice);
    }
    if (index === undefined) throw this.error(`has no column ${quote(name)}`, this.adviceFor(name));
    // A name that the job expects proves the header.
    this.doubt = undefined;
    return index;
  }

  private positioned(position: number): number {
    this.assertPositionsAllowed();
    const pastRaggedHeader = this.file.format.ragged && Number.isInteger(position) && position >= 0;
    if (this.has(position) || pastRaggedHeader) return position;
    throw this.error(`has no column ${describeValue(position)}`, 'Positions count from 0.');
  }

  private adviceFor(name: string): string {
    const { names, titlesFound, width } = this.file;
    if (!names) return 'Read cells by position, or name them with csv({ header: false, columns }).';
    const titleRows = this.file.titleRowsFor(name);
    if (titleRows !== undefined)
      return `Another row has it; if that is the header, write csv({ titleRows: ${titleRows} }).`;
    if (width === 1) return 'If the file has more columns, give csv() its delimiter.';
    const titles = titlesFound > 0 ? ` The reader took ${plural(titlesFound, 'row')} above it for titles.` : '';
    const suggestion = didYouMean(
      name,
      names.filter((other) => isAlike(name, other)),
    );
    const notTheHeader = `If that is not the header, give csv() titleRows, or header: false and columns.${titles}`;
    return suggestion ? `${suggestion} ${notTheHeader}` : notTheHeader;
  }

  private error(problem: string, advice: string): MaptallyError {
    const { path, names, width } = this.file;
    const more = width > MOST_LISTED ? `, and ${width - MOST_LISTED} more` : '';
    const list = names
      ? `Its columns are ${names.slice(0, MOST_LISTED).map(quote).join(', ')}${more}`
      : `It has ${plural(width, 'column')} without names`;
    return new MaptallyError('UNKNOWN_COLUMN', `${path} ${problem}. ${list}.`, { advice });
  }
}
