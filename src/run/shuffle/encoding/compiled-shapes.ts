import { type Fields, literalName } from '../../../base/data/object-shape.js';
import { Bytes } from './bytes.js';
import { ARRAY, INT32, LATIN1, OBJECT } from './value-tags.js';

// Nearly all objects of a job have one of a few shapes. Code that is compiled for a shape has the bytes of its names as
// constants, and takes half the time. It gives the same bytes and objects as the general code, and declines any other shape.

export const MOST_FIELDS = 64;
const MOST_NAME_CHARACTERS = 64;
const USES_BEFORE_COMPILING = 64;
/** After so many objects in a row that it has declined, code is no longer tried. */
const MOST_DECLINED = 32;

/** Returns false, and writes nothing, for an object of another shape. */
export type ShapeWriter = (out: Bytes, fields: Fields, depth: number) => boolean;
/** Reads from `cursor.position`, which is past the object's head. It leaves that alone if it declines. */
export type ShapeReader = (source: Bytes) => Fields | undefined;

type WriteValue = (out: Bytes, value: unknown, depth: number, place: number) => void;

/** The code for the latest shapes of some kind of object. */
export class CompiledShapes<Code> {
  readonly codes: Code[] = [];
  declinedInARow = 0;
  private declined = 0;
  private compileAt = USES_BEFORE_COMPILING;

  constructor(private readonly mostCodes: number) {}

  /** Counts an object that no code took, and returns whether to compile its shape. That gets ever rarer. */
  isDue(): boolean {
    if (++this.declinedInARow === MOST_DECLINED) this.codes.length = 0;
    if (++this.declined < this.compileAt) return false;
    this.compileAt *= 2;
    return true;
  }

  add(code: Code | undefined): void {
    if (code === undefined) return;
    this.declinedInARow = 0;
    if (this.codes.unshift(code) > this.mostCodes) this.codes.pop();
  }
}

const isSmall = (names: readonly string[]): boolean =>
  names.length <= MOST_FIELDS && names.every((name) => name.length <= MOST_NAME_CHARACTERS);

/** The bytes of a name, as words with their offsets. The last word may overlap the one before it. */
function spell(name: string, writeValue: WriteValue): { size: number; words: [offset: number, word: number][] } {
  const bytes = new Bytes(0);
  writeValue(bytes, name, 0, 0);
  const size = bytes.length;
  const offsets = Array.from({ length: Math.ceil(size / 4) }, (_, word) => Math.min(4 * word, size - 4));
  return { size, words: offsets.map((offset) => [offset, bytes.view.getInt32(offset, true)]) };
}

export function compileWriter(
  names: readonly string[],
  writeValue: WriteValue,
  placeOf: (field: number) => number,
): ShapeWriter | undefined {
  if (!isSmall(names)) return undefined;
  const spellings = names.map((name) => spell(name, writeValue));
  // Room for the rest of the object, if all its values are small integers.
  const roomFrom = (field: number): string =>
    `out.reserve(${spellings.slice(field).reduce((room, { size }) => room + size + 5, 5)}); view = out.view; at = out.length;`;
  const fields = spellings.map(
    ({ size, words }, field) => `
      ${words.map(([offset, word]) => `view.setInt32(at + ${offset}, ${word}, true);`).join(' ')}
      value = fields[${JSON.stringify(names[field])}];
      if (typeof value === 'number' && Object.is(value, value | 0)) {
        view.setUint8(at + ${size}, ${INT32}); view.setInt32(at + ${size + 1}, value, true); at += ${size + 5};
      } else {
        out.length = at + ${size}; writeValue(out, value, depth + 1, ${placeOf(field)}); ${roomFrom(field + 1)}
      }`,
  );
  const code = `return function writeShape(out, fields, depth) {
    let count = 0, view, at, value;
    for (const name in fields) if (name !== names[count++] || !Object.prototype.hasOwnProperty.call(fields, name)) return false;
    if (count !== ${names.length}) return false;
    ${roomFrom(0)}
    view.setUint8(at, ${OBJECT}); view.setInt32(at + 1, count, true); at += 5;
    ${fields.join('')}
    out.length = at;
    return true;
  };`;
  return new Function('names', 'writeValue', code)(names, writeValue) as ShapeWriter;
}

/** It declines an object that holds lists or objects, so that nothing large is read twice. */
export function compileReader(
  names: readonly string[],
  writeValue: WriteValue,
  general: { cursor: { position: number }; readScalar(source: Bytes): unknown },
): ShapeReader | undefined {
  if (!isSmall(names)) return undefined;
  const fields = names.map((name, field) => {
    const { size, words } = spell(name, writeValue);
    return `
      if (${words.map(([offset, word]) => `view.getInt32(at + ${offset}, true) !== ${word}`).join(' || ')}) break taken;
      let value${field};
      tag = view.getUint8(at + ${size});
      if (tag === ${INT32}) {
        value${field} = view.getInt32(at + ${size + 1}, true); at += ${size + 5};
      } else if (tag === ${LATIN1}) {
        const from = at + ${size + 5}; at = from + view.getInt32(from - 4, true); value${field} = source.latin1(from, at);
      } else if (tag < ${ARRAY}) {
        cursor.position = at + ${size}; value${field} = readScalar(source); at = cursor.position;
      } else break taken;`;
  });
  const code = `return function readShape(source) {
    const { view } = source, start = cursor.position;
    let at = start, tag;
    taken: {
      ${fields.join('')}
      cursor.position = at;
      return { ${names.map((name, field) => `${literalName(name)}: value${field}`).join()} };
    }
    cursor.position = start;
  };`;
  return new Function('cursor', 'readScalar', code)(general.cursor, general.readScalar) as ShapeReader;
}
