import { setField } from '../../../../base/data/values.js';
import { Damage } from '../../binary/stored-file.js';
import { LeafReader } from './leaf-reader.js';
import type { Complaint, LeafType } from './leaf-types.js';
import { assertNamesDiffer, collectionOf, isRepeated, type SchemaNode } from './schema.js';

/** Takes one value's entries from the leaves below some node, and builds that value. */
type Assemble = () => unknown;

/** Keys that are repeated, or have no text of their own, leave the map a list of entries. */
function objectOf(entries: { key: unknown; value: unknown }[]): object {
  if (entries.some(({ key }) => typeof key === 'object')) return entries;
  const object = {};
  for (const { key, value } of entries) setField(object, String(key), value);
  return Object.keys(object).length === entries.length ? object : entries;
}

/** One column at the top of the schema, whose values it puts together from its leaves. */
export class ColumnReader {
  readonly leaves: LeafReader[];
  /** Whether the job reads it, and it holds texts of a kind that keys often are. */
  readonly mayGiveKeys: boolean;
  private readonly assemble: Assemble | undefined;

  constructor(
    readonly node: SchemaNode,
    { types, isRead }: { types: readonly LeafType[]; isRead: boolean },
    private readonly complain: Complaint,
  ) {
    const isNested = node.children.length > 0 || isRepeated(node);
    this.leaves = node.leaves.map((leaf, index) => new LeafReader(leaf, types[index]!, isNested, isRead));
    this.mayGiveKeys = isRead && !isNested && ['text', 'dates'].includes(types[0]!.meaning.kind);
    this.assemble = isNested ? this.field(node) : undefined;
  }

  /** Whether nothing in the batch is decoded unless `valueAt` is called. Nothing in it is then unreadable. */
  get isLazy(): boolean {
    return this.leaves[0]!.isLazy;
  }

  /** The batch's values by row, if they need no more work. */
  get finished(): unknown[] | undefined {
    return !this.assemble && this.leaves[0]!.isFinished ? this.leaves[0]!.values : undefined;
  }

  /** A new value on each call, so that nothing that a job does to it shows anywhere else. */
  valueAt(row: number): unknown {
    if (this.isLazy) this.leaves[0]!.decode();
    if (!this.assemble) return this.leaves[0]!.finished(row, this.complain);
    for (const leaf of this.leaves) leaf.cursor = leaf.rowStarts[row] ?? row;
    const value = this.assemble();
    for (const leaf of this.leaves)
      if (leaf.cursor !== (leaf.rowStarts[row + 1] ?? row + 1)) throw new Damage('its parts disagree on a row');
    return value;
  }

  private leavesOf({ leaves }: SchemaNode): LeafReader[] {
    const first = leaves[0]!.index - this.node.leaves[0]!.index;
    return this.leaves.slice(first, first + leaves.length);
  }

  /** Where a node is absent, each leaf below it has one entry that says so. */
  private unlessAbsent(node: SchemaNode, present: Assemble, absent: Assemble): Assemble {
    const leaves = this.leavesOf(node);
    const first = leaves[0]!;
    return () => {
      if (first.definitions[first.cursor]! >= node.definition) return present();
      for (const leaf of leaves) leaf.cursor++;
      return absent();
    };
  }

  private list(repeated: SchemaNode, element: Assemble): Assemble {
    const first = this.leavesOf(repeated)[0]!;
    const elements = (): unknown[] => {
      const all = [element()];
      while (first.repetitions[first.cursor] === repeated.repetition) all.push(element());
      return all;
    };
    return this.unlessAbsent(repeated, elements, () => []);
  }

  private field(node: SchemaNode): Assemble {
    const content = this.content(node);
    if (isRepeated(node)) return this.list(node, content);
    return node.element.repetition_type === 'OPTIONAL' ? this.unlessAbsent(node, content, () => null) : content;
  }

  /** The value of a node that is there. */
  private content(node: SchemaNode): Assemble {
    if (node.children.length === 0) {
      const leaf = this.leavesOf(node)[0]!;
      return () => leaf.finished(leaf.cursor++, this.complain);
    }
    const collection = collectionOf(node);
    if (collection) {
      const [first, second] = collection.items.map((item) => this.field(item));
      if (!second) return this.list(collection.repeated, first ?? this.content(collection.repeated));
      const entries = this.list(collection.repeated, () => ({ key: first!(), value: second() }));
      return () => objectOf(entries() as Parameters<typeof objectOf>[0]);
    }
    assertNamesDiffer(node.children);
    const fields = node.children.map((child) => ({ name: child.element.name, value: this.field(child) }));
    return () => {
      const object = {};
      for (const { name, value } of fields) setField(object, name, value());
      return object;
    };
  }
}
