import { compiled } from '../../../base/data/compiled.js';
import { literalName } from '../../../base/data/object-shape.js';
import { kindOf, setField } from '../../../base/data/values.js';
import { detached } from '../../../base/text/printable.js';
import { DOUBLE_BYTES, HEAD_BYTES } from '../encoding/value-codec.js';

/** V8 makes a shorter string a copy, and a longer one a view that holds its whole block of input in memory. */
const LEAST_VIEW_LENGTH = 13;

export const ownText = (text: string): string => (text.length < LEAST_VIEW_LENGTH ? text : detached(text));

/** About what a value of this encoded size takes on the heap. A small integer takes nothing. */
export const heapBytesOf = (encodedBytes: number): number => (encodedBytes <= HEAD_BYTES ? 0 : 2 * encodedBytes + 16);

/** A shape gets code of its own once it has come this often in a row. Objects that serve as dictionaries never do. */
const USES_BEFORE_COMPILING = 32;
const MOST_COMPILED = 16;

/** Returns undefined for an object of another shape. */
type ShapeCopier = (value: object, copier: ValueCopier, depth: number) => object | undefined;

function compileCopier(names: readonly string[]): ShapeCopier {
  const reads = names.map((name, at) => `const field${at} = value[${JSON.stringify(name)}];`);
  const fields = names.map((name, at) => `${literalName(name)}: copier.copyAt(field${at}, depth + 1)`);
  // Once a field has been read, V8 knows the prototype without a call.
  const code = `let count = 0;
    for (const name in value) if (name !== names[count++]) return undefined;
    if (count !== ${names.length}) return undefined;
    ${reads.join('')}
    if (Object.getPrototypeOf(value) !== Object.prototype) return undefined;
    copier.bytes += ${names.reduce((bytes, name) => bytes + HEAD_BYTES + name.length, 0)};
    return { ${fields.join()} };`;
  return compiled(`((names) => (value, copier, depth) => { ${code} })(${JSON.stringify(names)})`);
}

/** Gives what encoding and decoding a value would, many times faster. The job may change an object that it has emitted. */
export class ValueCopier {
  /** The encoded size of the last value, counting a byte for each character. */
  bytes = 0;
  /** By depth: the shape that was last met without code of its own, and the code for an earlier one. */
  private readonly shapes: { names: string[]; uses: number; copy: ShapeCopier | undefined }[] = [];
  private compilations = 0;

  copy(value: unknown): unknown {
    this.bytes = 0;
    return this.copyAt(value, 0);
  }

  /** It is small, so that V8 compiles it into its callers and a number needs no box. */
  copyAt(value: unknown, depth: number): unknown {
    if (typeof value !== 'number') return this.copyOther(value, depth);
    this.bytes += (value | 0) === value ? HEAD_BYTES : DOUBLE_BYTES;
    return value;
  }

  private copyOther(value: unknown, depth: number): unknown {
    if (typeof value === 'string') {
      this.bytes += HEAD_BYTES + value.length;
      return ownText(value);
    }
    if (value === undefined || value === null || typeof value === 'boolean') this.bytes++;
    else if (typeof value === 'bigint') this.bytes += HEAD_BYTES + value.toString().length;
    else return this.copyObject(value, depth);
    return value;
  }

  private copyObject(value: unknown, depth: number): unknown {
    this.bytes += HEAD_BYTES;
    // A shape has code only once `kindOf` has taken it at this depth.
    const mayHaveShape = typeof value === 'object' && !Array.isArray(value) && !ArrayBuffer.isView(value);
    const known = mayHaveShape ? this.shapes[depth]?.copy?.(value!, this, depth) : undefined;
    if (known !== undefined) return known;
    const kind = kindOf(value, depth);
    if (kind === 'list') {
      const copy = (value as unknown[]).slice();
      for (let index = 0; index < copy.length; index++) copy[index] = this.copyAt(copy[index], depth + 1);
      return copy;
    }
    if (kind === 'fields') return this.copyFields(value as Record<string, unknown>, depth);
    if (kind === 'date') {
      this.bytes += DOUBLE_BYTES - HEAD_BYTES;
      return new Date((value as Date).getTime());
    }
    const bytes = value as Uint8Array;
    this.bytes += bytes.length;
    return Buffer.isBuffer(bytes) ? Buffer.from(bytes) : new Uint8Array(bytes);
  }

  private copyFields(value: Record<string, unknown>, depth: number): unknown {
    const names = Object.keys(value);
    const copy = {};
    for (const name of names) {
      this.bytes += HEAD_BYTES + name.length;
      setField(copy, name, this.copyAt(value[name], depth + 1));
    }
    if (this.compilations < MOST_COMPILED) this.noteShape(names, depth);
    return copy;
  }

  private noteShape(names: string[], depth: number): void {
    this.shapes[depth] ??= { names, uses: 0, copy: undefined };
    const shape = this.shapes[depth];
    const isSame = names.length === shape.names.length && names.every((name, at) => name === shape.names[at]);
    shape.names = names;
    shape.uses = isSame ? shape.uses + 1 : 1;
    if (shape.uses !== USES_BEFORE_COMPILING) return;
    shape.copy = compileCopier(names);
    this.compilations++;
  }
}
