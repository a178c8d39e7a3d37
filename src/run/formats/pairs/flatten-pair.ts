import type { Fields } from '../../../base/data/object-shape.js';
import { isScalar, kindOf } from '../../../base/data/values.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { LIMITS } from '../../../base/settings/limits.js';
import { phrase, plain } from '../../../base/text/phrase.js';
import { ARRAY, BUFFER, BYTES, DATE, OBJECT } from './layout.js';

/** What stands for anything that is not a primitive. The content of an object is its shape: its names, as JSON. */
export type Token =
  | { tag: typeof ARRAY | typeof DATE; content: number }
  | { tag: typeof OBJECT; content: string }
  | { tag: typeof BYTES | typeof BUFFER; content: Uint8Array };

export type Item = string | number | bigint | boolean | null | undefined | Token;

/** A key and a value as they were when they were emitted. Their bytes depend on the block that they land in. */
export interface FlatPair {
  /** No less than the bytes that it takes in a block. */
  length: number;
  items: Item[];
}

/** A tag and a double. */
const ITEM_BYTES = 9;
const RECENT_SHAPES = 16;

interface Shape {
  names: readonly string[];
  token: Token & { content: string };
}

/** Most records have the same few shapes, so their JSON is made once. */
const recentShapes: Shape[] = [];
let shapesMade = 0;

function areSame(names: readonly string[], others: readonly string[]): boolean {
  if (names.length !== others.length) return false;
  for (let index = 0; index < names.length; index++) if (names[index] !== others[index]) return false;
  return true;
}

function shapeOf(names: readonly string[]): Shape {
  for (const shape of recentShapes) if (areSame(names, shape.names)) return shape;
  const shape: Shape = { names, token: { tag: OBJECT, content: JSON.stringify(names) } };
  recentShapes[shapesMade++ % RECENT_SHAPES] = shape;
  return shape;
}

const tooLarge = (): MaptallyError =>
  new MaptallyError(
    'LIMIT_EXCEEDED',
    phrase`A record for pairs() is over ${plain(LIMITS.recordBytes / 2 ** 20)} MiB.`,
    {
      advice: phrase`Emit it in pieces.`,
    },
  );

function addObject(flat: FlatPair, value: unknown, depth: number): void {
  const kind = kindOf(value, depth);
  if (kind === 'list') {
    const list = value as unknown[];
    const { length } = list;
    flat.items.push({ tag: ARRAY, content: length });
    for (let index = 0; index < length; index++) add(flat, list[index], depth + 1);
  } else if (kind === 'fields') {
    const fields = value as Fields;
    const { names, token } = shapeOf(Object.keys(fields));
    flat.items.push(token);
    flat.length += 3 * token.content.length;
    for (const name of names) add(flat, fields[name], depth + 1);
  } else if (kind === 'date') flat.items.push({ tag: DATE, content: (value as Date).getTime() });
  else {
    const content = new Uint8Array(value as Uint8Array);
    flat.items.push({ tag: Buffer.isBuffer(value) ? BUFFER : BYTES, content });
    flat.length += content.length;
  }
}

function add(flat: FlatPair, value: unknown, depth: number): void {
  flat.length += ITEM_BYTES;
  if (!isScalar(value)) addObject(flat, value, depth);
  else {
    if (typeof value === 'string') flat.length += 2 * value.length;
    else if (typeof value === 'bigint' && BigInt.asIntN(64, value) !== value) flat.length += String(value).length;
    flat.items.push(value);
  }
  if (flat.length > LIMITS.recordBytes) throw tooLarge();
}

export function flattenPair(key: unknown, value: unknown): FlatPair {
  const flat: FlatPair = { length: 0, items: [] };
  add(flat, key, 0);
  add(flat, value, 0);
  return flat;
}
