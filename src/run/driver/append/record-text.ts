import { WORDS } from '../../../base/wasm/memory.js';
import { MOST_COLUMNS } from '../../blocks/columns.js';
import { Row } from '../../formats/csv/rows/row.js';

// A record as a text that does not depend on how it was saved. Stored outputs depend on this: see docs/storage.md.
//   A row is its cells in the order of the columns' names.   A list is [ITEM ITEM].   An object is {NAME:VALUE NAME:VALUE},
//   in the order of its names.   SEPARATOR stands for each of those blanks, and LF for any line break.

const SEPARATOR = 0x1f;
const LF = 0x0a;
const CR = 0x0d;
/** JSON can be nested more deeply than the stack allows. */
const DEEPEST = 200;
const MOST_SHAPES = 1000;
const SEED = 0x811c9dc5 | 0;

const nextFirst = (hash: number, unit: number): number => Math.imul(hash ^ unit, 0x01000193);

function nextSecond(hash: number, unit: number): number {
  const spread = Math.imul(hash ^ unit, 0x5bd1e995);
  return spread ^ (spread >>> 15);
}

function mixed(hash: number): number {
  const spread = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  const again = Math.imul(spread ^ (spread >>> 13), 0xc2b2ae35);
  return (again ^ (again >>> 16)) >>> 0;
}

function orderOfColumns({ columns, shape }: Row['layout']): number[] {
  const names = Array.from({ length: shape.width }, (_, at) => columns.names?.[at]?.trim().toLowerCase() ?? '');
  return [...names.keys()].sort((a, b) => Number(names[a]! > names[b]!) - Number(names[a]! < names[b]!));
}

/** Hashes the texts of one file's records piece by piece, where they lie. Making them would cost several times as much. */
export class RecordHasher {
  private first = SEED;
  private second = SEED;
  /** Those of the text, while it is being made. */
  private units: number[] | undefined = undefined;
  private order: number[] | undefined = undefined;
  /** By its first name, the names of the last object that had it. */
  private readonly shapes = new Map<string | undefined, { names: string[]; sorted: string[] }>();

  /** 48 bits of the hash of its text. */
  keyOf(record: unknown): number {
    this.first = SEED;
    this.second = SEED;
    if (record instanceof Row) this.addRow(record);
    else this.addValue(record, 0);
    return (mixed(this.first) >>> 16) * 2 ** 32 + mixed(this.second);
  }

  textOf(record: unknown): string {
    this.units = [];
    this.keyOf(record);
    const { buffer } = Uint16Array.from(this.units);
    this.units = undefined;
    return Buffer.from(buffer).toString('utf16le');
  }

  private addRow(row: Row): void {
    const { cells, index, layout } = row;
    this.order ??= orderOfColumns(layout);
    const { order } = this;
    const text = cells.isLoaded ? cells.block.text : undefined;
    for (let at = 0; at < order.length; at++) {
      if (at > 0) this.addUnit(SEPARATOR);
      const column = order[at]!;
      const ranges = text !== undefined && column < MOST_COLUMNS ? cells.rangesOf(column) : 0;
      const start = WORDS[ranges + 2 * index]!;
      const end = WORDS[ranges + 2 * index + 1]!;
      if (ranges !== 0 && start <= end) this.addRange(text!, start, end);
      else this.addText(row.cell(column));
    }
    if (!layout.shape.ragged) return;
    for (let column = order.length; column < row.cellCount; column++) {
      if (column > 0) this.addUnit(SEPARATOR);
      this.addText(row.cell(column));
    }
  }

  private addValue(value: unknown, depth: number): void {
    if (typeof value === 'string') this.addText(value);
    else if (typeof value !== 'object' || value === null) this.addText(String(value));
    else if (depth > DEEPEST) return;
    else if (Array.isArray(value)) this.addList(value, depth + 1);
    else if (value instanceof Date) this.addText(String(value.getTime()));
    else if (value instanceof Uint8Array) this.addText(Buffer.from(value).toString('base64'));
    else
      this.addObject(value instanceof Map ? Object.fromEntries(value) : (value as Record<string, unknown>), depth + 1);
  }

  private addList(items: readonly unknown[], depth: number): void {
    this.addText('[');
    for (let at = 0; at < items.length; at++) {
      if (at > 0) this.addUnit(SEPARATOR);
      if (at in items) this.addValue(items[at], depth);
    }
    this.addText(']');
  }

  private addObject(fields: Record<string, unknown>, depth: number): void {
    const names = this.sorted(Object.keys(fields));
    this.addText('{');
    for (let at = 0; at < names.length; at++) {
      if (at > 0) this.addUnit(SEPARATOR);
      this.addText(names[at]!);
      this.addText(':');
      this.addValue(fields[names[at]!], depth);
    }
    this.addText('}');
  }

  private sorted(names: string[]): string[] {
    const known = this.shapes.get(names[0]);
    if (known?.names.length === names.length && known.names.every((name, at) => name === names[at]))
      return known.sorted;
    if (this.shapes.size === MOST_SHAPES) this.shapes.clear();
    const sorted = names.toSorted();
    this.shapes.set(names[0], { names, sorted });
    return sorted;
  }

  private addText(text: string): void {
    this.addRange(text, 0, text.length);
  }

  private addRange(text: string, start: number, end: number): void {
    let first = this.first | 0;
    let second = this.second | 0;
    const { units } = this;
    for (let at = start; at < end; at++) {
      let unit = text.charCodeAt(at);
      if (unit === CR) {
        unit = LF;
        if (at + 1 < end && text.charCodeAt(at + 1) === LF) at++;
      }
      first = nextFirst(first, unit);
      second = nextSecond(second, unit);
      if (units !== undefined) units.push(unit);
    }
    this.first = first;
    this.second = second;
  }

  private addUnit(unit: number): void {
    this.first = nextFirst(this.first, unit);
    this.second = nextSecond(this.second, unit);
    this.units?.push(unit);
  }
}
