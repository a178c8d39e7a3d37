import { mayEndTotal, mayStartTotal, mentionsTotalAt, NO_LABEL } from './layout/labels.js';
import type { CsvLayout } from './layout/layout.js';
import { comparableName } from './rows/columns.js';
import { BYTE_ORDER_MARK, cellsOfLine, QUOTE } from './rows/parse-row.js';
import type { Row } from './rows/row.js';

/** Recognises the header and the titles where they stand again, as in files that were joined, and rows that may be totals or comments. */
export class RepeatedHeader {
  /** Flags the bytes with which a cell must start, and then those with which it may end instead, if `mayStartWith` is to be true. */
  readonly edges = new Uint8Array(2 * 256).fill(1);
  private readonly header: readonly string[];
  private readonly titles: Set<string>;
  private readonly names: string[];
  private readonly nameSet: Set<string>;
  /** The first cells of such rows. */
  private readonly starts = new Set<string>();
  /** By a first character's low bits, a bit for the length of each name that starts with it. */
  private readonly lengthsByInitial = new Int32Array(128);

  constructor({ header = [], titles, dialect, isUnderlined, shape, totals, mayHaveComments }: CsvLayout) {
    this.header = header;
    // A title that could be a row is one only above the header.
    this.titles = new Set(titles.filter((title) => header.length > 0 && shape.isNoRow(cellsOfLine(title, dialect))));
    this.names = header.map(comparableName);
    this.nameSet = new Set(this.names);
    const firstCells = titles.map((title) => cellsOfLine(title, dialect)[0]!);
    const ofTotals = totals?.early.flatMap(({ cells, written }) => [cells[0]!, written[0]!]) ?? [];
    for (const name of [...header, ...firstCells, ...ofTotals].map((name) => name.trim())) {
      this.starts.add(comparableName(name));
      for (const form of [name, name.toLowerCase(), name.toUpperCase()]) {
        this.lengthsByInitial[form.charCodeAt(0) & 127]! |= 1 << form.length;
      }
    }
    const initials = (isUnderlined ? '-+:' : '') + (mayHaveComments ? '#' : '') + (dialect.comment?.[0] ?? '');
    for (const initial of initials) this.lengthsByInitial[initial.charCodeAt(0) & 127] = -1;
    for (let byte = QUOTE + 1; byte < 128; byte++) {
      this.edges[byte] = Number(
        this.lengthsByInitial[byte] !== 0 || mayStartTotal(byte) || byte === NO_LABEL.charCodeAt(0),
      );
      this.edges[256 + byte] = Number(mayEndTotal(byte));
    }
  }

  /** A quick test of a row's first cell, which is not empty: false means that the row is none of these. */
  mayStartWith(text: string, start: number, end: number): boolean {
    const quotes = text.charCodeAt(start) === QUOTE ? 1 : 0;
    const first = text.charCodeAt(start + quotes);
    const last = text.charCodeAt(end - 1 - quotes);
    if (first <= QUOTE || first === BYTE_ORDER_MARK || last <= 32) return true;
    const lengths = this.lengthsByInitial[first & 127]!;
    if ((lengths & (1 << (end - start - 2 * quotes))) !== 0) {
      if (lengths === -1 || quotes > 0 || this.starts.has(comparableName(text.slice(start, end)))) return true;
    }
    if (end - start === NO_LABEL.length && text.startsWith(NO_LABEL, start)) return true;
    return mentionsTotalAt(text, start + quotes, end - quotes);
  }

  isTitle(text: string): boolean {
    return this.titles.has(text.trim());
  }

  get hasTitles(): boolean {
    return this.titles.size > 0;
  }

  compare(row: Row): 'same' | 'alike' | 'reordered' | 'other' | 'data' {
    if (!this.nameSet.has(comparableName(row.cell(0)))) return 'data';
    // In a single column, such as a list of words, a mere likeness is no evidence.
    if (this.names.length === 1) return row.cell(0).trim() === this.header[0]!.trim() ? 'same' : 'data';
    if (this.header.every((name, index) => name.trim() === row.cell(index).trim())) return 'same';
    const cells = row.firstCells(this.names.length).map(comparableName);
    if (cells.every((cell, index) => cell === this.names[index])) return 'alike';
    return JSON.stringify(cells.sort()) === JSON.stringify(this.names.toSorted()) ? 'reordered' : 'other';
  }
}
