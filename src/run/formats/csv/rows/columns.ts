import { type Fields, type ObjectBuilder, objectBuilder } from '../../../../base/data/object-shape.js';
import { MaptallyError } from '../../../../base/errors/maptally-error.js';
import { isAlike, nearest } from '../../../../base/errors/nearest.js';
import { type Phrase, phrase, plain, quoted } from '../../../../base/text/phrase.js';
import { describeValue } from '../../../../base/text/printable.js';
import { plural } from '../../../../base/text/units.js';
import { addFields, type FolderFields, partitionFields } from '../../partitions.js';
import { quotedList } from '../../text/quoted-list.js';
import type { Column, CsvFormat } from '../options.js';
import { type Spelling, spellingOf } from './spellings.js';

const DUPLICATE = -1;
/** The fields of a file's partition are columns too. Their indexes start past the cells of any row. */
const FIRST_OF_FOLDERS = 2 ** 29;
const MOST_LISTED = 60;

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
  unproven: Phrase | undefined;
}

/** The columns of one file, and of the partition that it lies in. */
export class Columns {
  private readonly byName = new Map<string, number>();
  /** Without those that the file has too. */
  readonly folders: FolderFields;
  private readonly folderNames: string[];
  private readonly folderCells: string[];
  private unproven: Phrase | undefined;
  private builder: ObjectBuilder | undefined = undefined;
  private readonly fieldLists = new Map<string, boolean>();
  private lastFields = '';

  constructor(private readonly file: ColumnsOptions) {
    this.unproven = file.unproven;
    for (const [index, name] of (file.names ?? []).map(comparableName).entries()) {
      this.byName.set(name, this.byName.has(name) ? DUPLICATE : index);
    }
    const folders = [...partitionFields(file.path)].filter(([name]) => !this.byName.has(comparableName(name)));
    this.folderNames = folders.map(([name]) => comparableName(name));
    this.folderCells = folders.map(([, value]) => value ?? '');
    this.folders = new Map(folders.map(([name, value]) => [name, value ?? '']));
  }

  get names(): readonly string[] | undefined {
    return this.file.names;
  }

  indexOf(column: Column): number {
    return this.indexBy(spellingOf(column));
  }

  indexBy(spelling: Spelling): number {
    return spelling.file === this ? spelling.index : this.resolve(spelling);
  }

  has(column: Column): boolean {
    if (typeof column !== 'string') return Number.isInteger(column) && column >= 0 && column < this.file.width;
    const found = this.byName.has(comparableName(column));
    if (found) this.unproven = undefined;
    return found || this.folderNames.includes(comparableName(column));
  }

  isOfFolder(index: number): boolean {
    return index >= FIRST_OF_FOLDERS;
  }

  /** For an index past the cells of a row. */
  cellBeyond(index: number): string {
    return index < FIRST_OF_FOLDERS ? '' : (this.folderCells[index - FIRST_OF_FOLDERS] ?? '');
  }

  /** The positions of all columns with one of the names; undefined if a name is missing. */
  positionsOf(wanted: readonly string[] & { required?: readonly string[] }): number[] | undefined {
    const names = wanted.map(comparableName);
    // A step's file need not have the columns that other steps mask.
    if (!(wanted.required ?? wanted).every((name) => this.byName.has(comparableName(name)))) return undefined;
    return (this.file.names ?? []).flatMap((name, index) => (names.includes(comparableName(name)) ? [index] : []));
  }

  /** A cell for each column, by its name. */
  objectOf(cells: readonly string[]): Fields {
    this.builder ??= objectBuilder(this.allNames());
    const object = this.builder(cells);
    if (this.folders.size > 0) addFields(object, this.folders);
    return object;
  }

  /** Whether `objectOf` has each name of a list in JSON, from the header. It refuses what `objectOf` does. */
  areFields(list: string): boolean {
    if (list !== this.lastFields && (this.fieldLists.get(list) ?? this.findFields(list))) this.lastFields = list;
    return list === this.lastFields;
  }

  private findFields(list: string): boolean {
    const all = this.allNames();
    const areAll = (JSON.parse(list) as string[]).every((name) => all.includes(name) && !this.folders.has(name));
    this.fieldLists.set(list, areAll);
    return areAll;
  }

  /** All names, for a use that names none itself and so could not notice a wrong header. */
  private allNames(): readonly string[] {
    this.assertHeaderProven();
    const names = this.file.names ?? Array.from({ length: this.file.width }, (_, index) => String(index));
    // A pandas index column has no name, and several such would overwrite each other.
    const unique = names.map((name, index) =>
      name === '' && this.byName.get('') === DUPLICATE ? String(index) : name,
    );
    if (this.file.names) for (const name of unique) if (this.has(name)) this.indexOf(name);
    return unique;
  }

  assertPositionsAllowed(): void {
    const { header, repeatedHeaders } = this.file.format;
    if (header === undefined && repeatedHeaders === undefined) {
      const problem = phrase`Cells can be read by position only if the job says what the first row is.`;
      throw new MaptallyError('UNKNOWN_COLUMN', problem, {
        advice: phrase`Write csv({ header: true }) or csv({ header: false }).`,
      });
    }
    this.assertHeaderProven();
  }

  /** Throws if the header is a guess, and the job has not asked for any of its names. */
  assertHeaderProven(): void {
    if (this.unproven === undefined) return;
    const problem = phrase`It is not clear where the data of ${plain(this.file.path)} starts: ${this.unproven}.`;
    throw new MaptallyError('UNKNOWN_COLUMN', problem, {
      advice: phrase`Say so with csv({ header: true, titleRows: N }) or csv({ header: false }).`,
    });
  }

  private resolve(spelling: Spelling): number {
    const { column } = spelling;
    spelling.index = typeof column === 'string' ? this.named(column) : this.positioned(column);
    spelling.file = this;
    return spelling.index;
  }

  private named(name: string): number {
    const index = this.byName.get(comparableName(name));
    if (index === DUPLICATE) {
      const advice = phrase`Read it by position with csv({ header: true }), or rename the columns with csv({ header: true, columns }).`;
      throw this.error(phrase`has more than one column ${quoted(name)}`, advice);
    }
    const folder = this.folderNames.indexOf(comparableName(name));
    if (folder >= 0) return FIRST_OF_FOLDERS + folder;
    if (index === undefined) throw this.error(phrase`has no column ${quoted(name)}`, this.adviceFor(name));
    // A name that the job expects proves the header.
    this.unproven = undefined;
    return index;
  }

  private positioned(position: number): number {
    this.assertPositionsAllowed();
    const pastRaggedHeader = this.file.format.ragged && Number.isInteger(position) && position >= 0;
    if (this.has(position) || pastRaggedHeader) return position;
    throw this.error(phrase`has no column ${describeValue(position)}`, phrase`Positions count from 0.`);
  }

  private adviceFor(name: string): Phrase {
    const { names, titlesFound, width } = this.file;
    if (!names) return phrase`Read cells by position, or name them with csv({ header: false, columns }).`;
    const titleRows = this.file.titleRowsFor(name);
    if (titleRows !== undefined) {
      const comments = plain(names[0]?.startsWith('#') ? " or csv({ comment: '#' })" : '');
      return phrase`Another row has it; if that is the header, write csv({ titleRows: ${plain(titleRows)} })${comments}.`;
    }
    if (width === 1) return phrase`If the file has more columns, give csv() its delimiter.`;
    const titles = plain(titlesFound > 0 ? ` The reader took ${plural(titlesFound, 'row')} above it for titles.` : '');
    const alike = names.filter((other) => isAlike(name, other));
    const suggestion = nearest(name, alike);
    const notTheHeader = phrase`If that is not the header, give csv() titleRows, or header: false and columns.${titles}`;
    return suggestion === undefined ? notTheHeader : phrase`Did you mean ${quoted(suggestion)}? ${notTheHeader}`;
  }

  private error(problem: Phrase, advice: Phrase): MaptallyError {
    const { path, names, width } = this.file;
    const more = plain(width > MOST_LISTED ? `, and ${width - MOST_LISTED} more` : '');
    const list = names
      ? phrase`Its columns are ${quotedList(names.slice(0, MOST_LISTED))}${more}`
      : phrase`It has ${plain(plural(width, 'column'))} without names`;
    return new MaptallyError('UNKNOWN_COLUMN', phrase`${plain(path)} ${problem}. ${list}.`, { advice });
  }
}
