import { Row } from '../../formats/csv/rows/row.js';

// A record as a text that does not depend on how it was saved, and its hash. Stored outputs depend on this: see docs/storage.md.
// A row and an object are their cells that are not empty, in the order of their names, each as `spelling.part.as.ts` spells it.

const SEPARATOR = '\x1f';
/** JSON can be nested more deeply than the stack allows. */
const DEEPEST = 200;

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);

const ordersOfColumns = new WeakMap<object, number[]>();

/** That of their names. */
export function orderOfColumns({ columns, shape }: Row['layout']): number[] {
  let order = ordersOfColumns.get(columns);
  if (!order) {
    const names = Array.from({ length: shape.width }, (_, at) => columns.names?.[at]?.trim().toLowerCase() ?? '');
    order = [...names.keys()].sort((a, b) => compare(names[a]!, names[b]!));
    ordersOfColumns.set(columns, order);
  }
  return order;
}

function cellsOf(row: Row): string[] {
  const { shape } = row.layout;
  const cells = orderOfColumns(row.layout).map((at) => row.cell(at));
  if (shape.ragged) for (let at = shape.width; at < row.cellCount; at++) cells.push(row.cell(at));
  return cells;
}

function textOf(value: unknown, depth: number): string {
  if (typeof value !== 'object' || value === null) return String(value);
  if (depth > DEEPEST) return '';
  if (value instanceof Date) return String(value.toJSON());
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (Array.isArray(value)) return `[${value.map((item) => textOf(item, depth + 1)).join(SEPARATOR)}]`;
  return `{${membersOf(value)
    .map(([name, member]) => `${name}:${textOf(member, depth + 1)}`)
    .join(SEPARATOR)}}`;
}

const CAPITALS = /[A-Z]/g;
const MOST_SHAPES = 1000;
const ordersOfNames = new Map<string, string[]>();

function membersOf(value: object): [string, unknown][] {
  const fields = value instanceof Map ? Object.fromEntries(value) : (value as Record<string, unknown>);
  const names = Object.keys(fields);
  const shape = `${names.length} ${names.join(SEPARATOR)}`;
  if (!ordersOfNames.has(shape)) {
    if (ordersOfNames.size === MOST_SHAPES) ordersOfNames.clear();
    const lower = (name: string): string => name.replace(CAPITALS, (letter) => letter.toLowerCase());
    ordersOfNames.set(
      shape,
      names.sort().sort((a, b) => compare(lower(a), lower(b))),
    );
  }
  return ordersOfNames.get(shape)!.map((name) => [name, fields[name]]);
}

export function recordText(record: unknown, respell: (cell: string) => string): string {
  const cellOf = (value: unknown): string =>
    typeof value === 'number' ? String(value) : respell(textOf(value ?? '', 1));
  const hasCells = typeof record === 'object' && record !== null && !Array.isArray(record);
  const cells = record instanceof Row ? cellsOf(record) : hasCells && membersOf(record).map(([, member]) => member);
  const text = cells ? cells.map(cellOf).filter(Boolean).join(SEPARATOR) : textOf(record, 0);
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

export const SEED = 0x811c9dc5 | 0;

function mixed(hash: number): number {
  const spread = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  const again = Math.imul(spread ^ (spread >>> 13), 0xc2b2ae35);
  return (again ^ (again >>> 16)) >>> 0;
}

/** It has 48 bits. */
export const keyOfHashes = (first: number, second: number): number => (mixed(first) >>> 16) * 2 ** 32 + mixed(second);

export function keyOfText(text: string): number {
  let [first, second] = [SEED, SEED];
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    first = Math.imul(first ^ unit, 0x01000193);
    second = Math.imul(second ^ unit, 0x5bd1e995);
    second ^= second >>> 15;
  }
  return keyOfHashes(first, second);
}
