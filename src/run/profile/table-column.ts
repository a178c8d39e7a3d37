import { WORDS } from '../../base/wasm/memory.js';
import { CodeNotes } from '../blocks/code-notes.js';
import { EMPTY_NUMBER, MOST_COLUMNS, type NumberMarks } from '../blocks/columns.js';
import { TEXTS } from '../blocks/dictionary.js';
import { Row } from '../formats/csv/rows/row.js';
import type { Agenda } from './agenda.js';
import { type ColumnTally, mayBeCounted, type Seen } from './column-tally.js';

const MOST_COUNTED_CODES = 2 ** 14;
const [ZERO, MINUS] = [48, 45];

/** Gives one column of a CSV file to its tally, a block at a time: by counting its codes or, if they hardly repeat, as numbers. */
export class TableColumn {
  /** By code, its place in `seen` and `counts` plus one. */
  private readonly places = new CodeNotes();
  private readonly seen: Seen[] = [];
  private readonly counts: number[] = [];
  private repeats = true;
  private readonly agenda: Agenda;
  private readonly marks: NumberMarks;

  constructor(
    readonly tally: ColumnTally,
    readonly index: number,
    { agenda, marks }: { agenda: Agenda; marks: NumberMarks },
  ) {
    this.agenda = agenda;
    this.marks = marks;
  }

  /** Takes so many rows of a scan, or one row that was parsed by itself. */
  add(first: Row, count: number): void {
    const isDecodable = first.cells.isLoaded && this.index < MOST_COLUMNS;
    const codes = isDecodable && this.repeats ? first.cells.codesOf(this.index) : 0;
    if (codes > 0) this.countCodes(first, count, codes + first.index);
    else if (isDecodable && this.tally.hasNumbers) this.addNumbers(first, count);
    else for (let at = 0; at < count; at++) this.addText(first, at);
  }

  flush(): void {
    const counts = this.counts.splice(0);
    for (const [place, seen] of this.seen.splice(0).entries()) this.tally.addAll(seen, counts[place]!);
    this.places.clear();
  }

  private countCodes(first: Row, count: number, codes: number): void {
    const { places, counts } = this;
    for (let at = 0; at < count; at++) {
      const code = WORDS[codes + at]!;
      const place = places.of(code);
      if (place !== 0) counts[place - 1]!++;
      else if (code === 0) this.addText(first, at);
      else this.addCode(code, at);
    }
  }

  private addCode(code: number, at: number): void {
    if (this.seen.length === MOST_COUNTED_CODES) {
      this.repeats = this.counts.reduce((sum, count) => sum + count) >= 2 * MOST_COUNTED_CODES;
      this.flush();
    }
    this.agenda.at = at;
    const seen = this.tally.lookAt(TEXTS[code]);
    if (!mayBeCounted(seen)) return this.tally.addAll(seen, 1);
    this.seen.push(seen);
    this.places.set(code, this.counts.push(1));
  }

  private addNumbers(first: Row, count: number): void {
    const { index, tally, agenda, marks } = this;
    const { cells } = first;
    const { text } = cells.block;
    const { mark } = marks;
    const ranges = cells.rangesOf(index);
    for (let at = 0, row = first.index; at < count; at++, row++) {
      const value = ranges === 0 ? Number.NaN : cells.numberAt(index, row, marks);
      const start = WORDS[ranges + 2 * row]!;
      const end = WORDS[ranges + 2 * row + 1]!;
      agenda.at = at;
      const isTaken =
        value < EMPTY_NUMBER &&
        !isPadded(text, start, end, mark) &&
        tally.addNumber(value, !Number.isInteger(value) || hasZerosAfter(mark, text, start, end));
      if (!isTaken) this.addText(first, at);
    }
  }

  private addText(first: Row, at: number): void {
    const { layout, cells, index } = first;
    const text = cells.textAt(this.index, index + at);
    this.agenda.at = at;
    this.tally.add(text ?? (at === 0 ? first : new Row(layout, cells, index + at, undefined)).cell(this.index));
  }
}

/** Whether a plain number starts with a needless zero, as a code may. */
function isPadded(text: string, start: number, end: number, mark: number): boolean {
  const first = text.charCodeAt(start) === MINUS ? start + 1 : start;
  return text.charCodeAt(first) === ZERO && first + 1 < end && text.charCodeAt(first + 1) !== mark;
}

/** Whether a whole number is written with a decimal mark, as 12.00 is. */
function hasZerosAfter(mark: number, text: string, start: number, end: number): boolean {
  let last = end - 1;
  while (last > start && text.charCodeAt(last) === ZERO) last--;
  return text.charCodeAt(last) === mark;
}
