import type { Row } from '../formats/csv/rows/row.js';
import type { ColumnTally, Seen } from './column-tally.js';
import { PlainNumbers } from './plain-numbers.js';

const MOST_CHARACTERS = 8;
const SLOT_BITS = 16;
const MOST_CELLS = 2 ** 14;
/** An entry's third word has the cell's length below this, and its sightings above. */
const SIGHTING = 16;
const MOST_SIGHTINGS = 2 ** 26;
const [ZERO, POINT] = [48, 46];
/** For each length, the bits of the first and of the second four characters that belong to the cell. */
const LOW_MASKS = Int32Array.of(0, 0xff, 0xffff, 0xffffff, -1, -1, -1, -1, -1);
const HIGH_MASKS = Int32Array.of(0, 0, 0, 0, 0, 0xff, 0xffff, 0xffffff, -1);

/** Counts the repeats of a CSV column's short cells by their characters in the scanner, without making strings of them. */
export class ShortCells {
  /** Open addressing. A slot is 0, or the number of an entry. Both are small, since all columns share the CPU's cache. */
  private readonly slots = new Uint16Array(2 ** SLOT_BITS);
  /** From 1: the characters in two words, and a third. */
  private readonly entries = new Int32Array(3 * (MOST_CELLS + 1));
  /** Cells of at most this length are looked up. It is 0 once the column has shown that it hardly repeats itself. */
  private longest = MOST_CHARACTERS;
  private readonly numbers: PlainNumbers;
  private readonly seen: Seen[] = [];

  constructor(
    readonly tally: ColumnTally,
    private readonly column: number,
    readsPoints: boolean,
  ) {
    this.numbers = new PlainNumbers(tally, readsPoints);
  }

  add(row: Row, characters: DataView, start: number, length: number): void {
    if (length > 0 && this.numbers.add(row.scanner.characters, start, start + length)) return;
    if (length > this.longest) return this.addLong(row, start, length);
    const { slots, entries } = this;
    const low = characters.getInt32(start, true) & LOW_MASKS[length]!;
    const high = characters.getInt32(start + 4, true) & HIGH_MASKS[length]!;
    let slot = Math.imul(low ^ Math.imul(high, 0x85ebca6b) ^ (low >>> 15), 0x9e3779b1) >>> (32 - SLOT_BITS);
    for (let at = 3 * slots[slot]!; at !== 0; at = 3 * slots[slot]!) {
      const third = entries[at + 2]!;
      if (entries[at] === low && entries[at + 1] === high && (third & (SIGHTING - 1)) === length) {
        entries[at + 2] = third + SIGHTING;
        if (third >= SIGHTING * MOST_SIGHTINGS) this.flush();
        return;
      }
      slot = (slot + 1) & (2 ** SLOT_BITS - 1);
    }
    this.enter(row, start, [slot, low, high, length]);
  }

  flush(): void {
    const { entries, seen } = this;
    let sightings = 0;
    for (let index = 0; index < seen.length; index++) {
      const times = Math.floor(entries[3 * index + 5]! / SIGHTING);
      this.tally.addAll(seen[index]!, times);
      sightings += times;
    }
    if (seen.length === MOST_CELLS && sightings < 2 * MOST_CELLS) this.longest = 0;
    this.numbers.flush();
    this.slots.fill(0);
    seen.length = 0;
  }

  private enter(row: Row, start: number, [slot, low, high, length]: [number, number, number, number]): void {
    const seen = this.numberAt(row, start, length) ?? this.textAt(row, start, length);
    if (!seen) return this.tally.add(row.cell(this.column));
    const number = this.seen.push(seen);
    this.slots[slot] = number;
    this.entries[3 * number] = low;
    this.entries[3 * number + 1] = high;
    this.entries[3 * number + 2] = SIGHTING + length;
    if (number === MOST_CELLS) this.flush();
  }

  private addLong(row: Row, start: number, length: number): void {
    const seen = this.numberAt(row, start, length);
    if (seen) this.tally.addAll(seen, 1);
    else this.tally.add(row.cell(this.column));
  }

  /** For a plain number without a sign or a leading zero, which the scanner reads. */
  private numberAt({ scanner, firstCell, layout }: Row, start: number, length: number): Seen | undefined {
    const { characters } = scanner;
    const first = characters[start]!;
    if (length === 0 || first < ZERO || first > ZERO + 9) return undefined;
    if (first === ZERO && length > 1 && characters[start + 1] !== POINT) return undefined;
    const value = scanner.numberAt(firstCell + this.column, this.column, layout.numbers);
    if (Number.isNaN(value)) return undefined;
    let at = start;
    while (at < start + length && characters[at] !== POINT) at++;
    return this.tally.lookAtNumber(at < start + length ? 'Decimal' : 'Integer', value, length);
  }

  /** The scanner has 0 or 255 for every character that takes more than a byte, so such a cell cannot be told from others. */
  private textAt(row: Row, start: number, length: number): Seen | undefined {
    const { characters } = row.scanner;
    for (let at = start; at < start + length; at++) if (characters[at]! % 255 === 0) return undefined;
    return this.tally.lookAt(row.cell(this.column));
  }
}
