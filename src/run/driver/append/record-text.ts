import { Row } from '../../formats/csv/rows/row.js';

// A record as a text that does not depend on how it was saved, and its hash. Stored outputs depend on this: see docs/storage.md.

const SEPARATOR = '\x1f';
/** JSON can be nested more deeply than the stack allows. */
const DEEPEST = 200;

const ordersOfColumns = new WeakMap<object, number[]>();

/** That of their names. */
export function orderOfColumns({ columns, shape }: Row['layout']): number[] {
  let order = ordersOfColumns.get(columns);
  if (!order) {
    const names = Array.from({ length: shape.width }, (_, at) => columns.names?.[at]?.trim().toLowerCase() ?? '');
    order = [...names.keys()].sort((a, b) => Number(names[a]! > names[b]!) - Number(names[a]! < names[b]!));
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
  if (value instanceof Row) return cellsOf(value).join(SEPARATOR);
  if (depth > DEEPEST) return '';
  if (value instanceof Date) return String(value.getTime());
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (Array.isArray(value)) return `[${value.map((item) => textOf(item, depth + 1)).join(SEPARATOR)}]`;
  const fields = value instanceof Map ? Object.fromEntries(value) : (value as Record<string, unknown>);
  const names = Object.keys(fields).sort();
  return `{${names.map((name) => `${name}:${textOf(fields[name], depth + 1)}`).join(SEPARATOR)}}`;
}

export function recordText(record: unknown): string {
  const text = textOf(record, 0);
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
