import { Row } from '../../formats/csv/rows/row.js';

// A record as a text that does not depend on how it was saved. Stored outputs depend on this: see docs/storage.md.

const SEPARATOR = '\x1f';
/** JSON can be nested more deeply than the stack allows. */
const DEEPEST = 200;

const ordersOfColumns = new WeakMap<object, number[]>();

/** In the order of the columns' names. */
function cellsOf(row: Row): string[] {
  const { columns, shape } = row.layout;
  let order = ordersOfColumns.get(columns);
  if (!order) {
    const names = Array.from({ length: shape.width }, (_, at) => columns.names?.[at]?.trim().toLowerCase() ?? '');
    order = [...names.keys()].sort((a, b) => Number(names[a]! > names[b]!) - Number(names[a]! < names[b]!));
    ordersOfColumns.set(columns, order);
  }
  const cells = order.map((at) => row.textOf(at));
  if (shape.ragged) for (let at = shape.width; at < row.cellCount; at++) cells.push(row.textOf(at));
  return cells;
}

export function recordText(value: unknown, depth = 0): string {
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Row) return cellsOf(value).join(SEPARATOR);
  if (depth > DEEPEST) return '';
  if (value instanceof Date) return String(value.getTime());
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (Array.isArray(value)) return `[${value.map((item) => recordText(item, depth + 1)).join(SEPARATOR)}]`;
  const fields = value instanceof Map ? Object.fromEntries(value) : (value as Record<string, unknown>);
  const names = Object.keys(fields).sort();
  return `{${names.map((name) => `${name}:${recordText(fields[name], depth + 1)}`).join(SEPARATOR)}}`;
}
