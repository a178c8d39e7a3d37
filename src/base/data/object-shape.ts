import { detached } from '../text/printable.js';
import { setField } from './values.js';

/** Objects that serve as dictionaries would otherwise add shapes without end. */
const MOST_SHAPES = 8192;
const MOST_FOLLOWERS = 32;
const MOST_SPELLING_BYTES = 256;
const USES_BEFORE_COMPILING = 32;

export type Fields = Record<string, unknown>;

/** The bytes that stand for a field's name in some encoding; at least four. */
export interface Spelling {
  view: DataView;
  start: number;
  end: number;
}

interface Tree {
  size: number;
  root: Shape | undefined;
  /** The bytes of each name, four at a time. Its last four may overlap those before them. */
  spellings: number[];
}

/** In an object literal, a plain `__proto__` would set the prototype. */
export const literalName = (name: string): string => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name));

export type ObjectBuilder = (values: readonly unknown[]) => Fields;

/** Compiles a function that makes an object of these fields in one step, several times as fast as adding them. */
export function objectBuilder(names: readonly string[]): ObjectBuilder {
  const fields = names.map((name, index) => `${literalName(name)}: values[${index}]`);
  // Unlike `vm`, this compiles in our own realm, which under Jest is not the main one.
  return new Function('values', `return { ${fields.join()} };`) as ObjectBuilder;
}

/** Makes objects of these fields. It adds one field at a time, until it has made enough to be worth compiling. */
export class ObjectMaker {
  private uses = 0;
  private compiled: ObjectBuilder | undefined = undefined;

  constructor(readonly names: readonly string[]) {}

  make(values: readonly unknown[]): Fields {
    return this.compiled === undefined ? this.makeSlowly(values) : this.compiled(values);
  }

  private makeSlowly(values: readonly unknown[]): Fields {
    if (++this.uses === USES_BEFORE_COMPILING) this.compiled = objectBuilder(this.names);
    const object: Fields = {};
    for (const [index, name] of this.names.entries()) setField(object, name, values[index]);
    return object;
  }
}

/**
 * The names of an object's first fields, as a node in the tree of those that a decoder has met. Nearly all objects of a
 * file have a few shapes. Knowing them, a decoder makes no string of a name, and makes an object in one step.
 */
export class Shape {
  /** The shapes with one more field are a list, the oldest first. */
  private firstFollower: Shape | undefined = undefined;
  private sibling: Shape | undefined = undefined;
  private innerRoot: Shape | undefined = undefined;
  private maker: ObjectMaker | undefined = undefined;

  private constructor(
    private readonly tree: Tree,
    private readonly parent: Shape | undefined = undefined,
    private readonly name = '',
    private readonly firstWord = 0,
    readonly spellingBytes = 0,
  ) {
    tree.root ??= this;
    tree.size++;
  }

  /** The shape without fields, in a tree of its own. */
  static root(): Shape {
    return new Shape({ size: 0, root: undefined, spellings: [] });
  }

  /** Where the objects in the last field start, so that each place in a record has its own names. */
  get inner(): Shape {
    if (this.innerRoot === undefined && this.tree.size < MOST_SHAPES) this.innerRoot = new Shape(this.tree);
    return this.innerRoot ?? this.tree.root!;
  }

  /** The known shape that adds the field whose name is spelled at `start`. It reads up to a word past a difference. */
  follower(view: DataView, start: number): Shape | undefined {
    let follower = this.firstFollower;
    while (follower !== undefined && !follower.isSpelledAt(view, start)) follower = follower.sibling;
    return follower;
  }

  /** A new follower, unless there are too many shapes. */
  addFollower(name: string, { view, start, end }: Spelling): Shape | undefined {
    const { tree } = this;
    let [last, followers] = [this.firstFollower, 1];
    for (; last?.sibling; followers++) last = last.sibling;
    if (tree.size >= MOST_SHAPES || followers >= MOST_FOLLOWERS || end - start > MOST_SPELLING_BYTES) return undefined;
    const next = new Shape(tree, this, detached(name), tree.spellings.length, end - start);
    for (let at = start; at < end; at += 4) tree.spellings.push(view.getInt32(Math.min(at, end - 4), true));
    if (last) last.sibling = next;
    else this.firstFollower = next;
    return next;
  }

  /** An object of this shape. */
  build(values: unknown[]): Fields {
    this.maker ??= new ObjectMaker(this.names());
    return this.maker.make(values);
  }

  private isSpelledAt(view: DataView, start: number): boolean {
    const { spellings } = this.tree;
    const last = start + this.spellingBytes - 4;
    let word = this.firstWord;
    for (let at = start; at < last; at += 4) if (view.getInt32(at, true) !== spellings[word++]) return false;
    return view.getInt32(last, true) === spellings[word];
  }

  private names(): string[] {
    const names: string[] = [];
    for (let shape: Shape = this; shape.parent; shape = shape.parent) names.push(shape.name);
    return names.reverse();
  }
}
