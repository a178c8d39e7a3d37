import { compileFunction } from 'node:vm';
import { detached } from '../text/printable.js';
import { setField } from './data.js';

/** Objects that serve as dictionaries would otherwise add shapes without end. */
const MOST_SHAPES = 20_000;
const MOST_SPELLING_BYTES = 256;
const USES_BEFORE_COMPILING = 32;

export type Fields = Record<string, unknown>;

/** The bytes that stand for a field's name in some encoding; at least four. */
export interface Spelling {
  view: DataView;
  start: number;
  end: number;
}

/** In an object literal, a plain `__proto__` would set the prototype. */
const literalName = (name: string): string => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name));

/**
 * The names of an object's first fields, as a node in the tree of those that a decoder has met. Nearly all objects of a
 * file have a few shapes. Knowing them, a decoder makes no string of a name, and makes an object in one step, which is
 * several times as fast as adding its fields one by one.
 */
export class Shape {
  /** The shape that followed this one last time. */
  private likely: Shape | undefined = undefined;
  private followers: Map<string, Shape> | undefined = undefined;
  private innerRoot: Shape | undefined = undefined;
  private uses = 0;
  private compiled: ((values: unknown[]) => Fields) | undefined = undefined;
  readonly spellingBytes: number;

  private constructor(
    private readonly tree: { size: number; root?: Shape },
    private readonly parent: Shape | undefined = undefined,
    private readonly name = '',
    private readonly spelling = new DataView(new ArrayBuffer(0)),
  ) {
    this.spellingBytes = spelling.byteLength;
    tree.root ??= this;
    tree.size++;
  }

  /** The shape without fields, in a tree of its own. */
  static root(): Shape {
    return new Shape({ size: 0 });
  }

  /** Where the objects in the last field start, so that each place in a record has its own likely names. */
  get inner(): Shape {
    if (this.innerRoot === undefined && this.tree.size < MOST_SHAPES) this.innerRoot = new Shape(this.tree);
    return this.innerRoot ?? this.tree.root!;
  }

  /** The next shape, if the name that is spelled at `start` is the likely one. It reads up to a word past a difference. */
  guess(view: DataView, start: number): Shape | undefined {
    const { likely } = this;
    if (likely === undefined) return undefined;

    const last = likely.spellingBytes - 4;

    for (let at = 0; at < last; at += 4) {
      if (view.getInt32(start + at, true) !== likely.spelling.getInt32(at, true)) return undefined;
    }
    return view.getInt32(start + last, true) === likely.spelling.getInt32(last, true) ? likely : undefined;
  }

  /** The shape with one more field, unless the tree is full. */
  with(name: string, { view, start, end }: Spelling): Shape | undefined {
    let next = this.followers?.get(name);
    if (next === undefined) {
      if (this.tree.size >= MOST_SHAPES || end - start > MOST_SPELLING_BYTES) return undefined;
      next = new Shape(this.tree, this, detached(name), new DataView(view.buffer.slice(start, end) as ArrayBuffer));
      this.followers ??= new Map();
      this.followers.set(next.name, next);
    }
    this.likely = next;
    return next;
  }

  /** An object of this shape. */
  build(values: unknown[]): Fields {
    return this.compiled === undefined ? this.buildSlowly(values) : this.compiled(values);
  }

  private buildSlowly(values: unknown[]): Fields {
    const names: string[] = [];
    for (let shape: Shape = this; shape.parent; shape = shape.parent) names.push(shape.name);
    names.reverse();
    if (++this.uses === USES_BEFORE_COMPILING) {
      const fields = names.map((name, index) => `${literalName(name)}: values[${index}]`);
      this.compiled = compileFunction(`return { ${fields.join()} };`, ['values']) as (values: unknown[]) => Fields;
    }
    const object: Fields = {};
    for (const [index, name] of names.entries()) setField(object, name, values[index]);
    return object;
  }
}
