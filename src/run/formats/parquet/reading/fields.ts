import { type Folder, foldersOf } from './folder-values.js';
import type { Footer } from './footer.js';
import { assertNamesDiffer, collectionOf, isRepeated, named, type SchemaNode, schemaTree } from './schema.js';

/** Where a field of a file's records comes from. With neither a column nor a folder, it is null. */
export interface FieldSource {
  name: string;
  column?: SchemaNode | undefined;
  folder?: Folder | undefined;
}

/** A column of the file comes before a folder of its name. Without `asked`, fields are in the order they were written in. */
export function sourcesOf(footer: Footer, path: string, asked: readonly string[] | undefined): FieldSource[] {
  const { children } = schemaTree(footer.schema);
  const columns = children.map((column): FieldSource => ({ name: column.element.name, column }));
  const folders = foldersOf(footer, path).map((folder) => ({ name: folder.name, folder }));
  if (asked) return asked.map((name) => ({ ...(named(columns, name) ?? named(folders, name)), name }));
  assertNamesDiffer(children);
  const positionOf = ({ folder }: { folder: Folder }): number => folder.position ?? columns.length + folders.length;
  const lacking = folders.filter(({ name }) => !columns.some((column) => column.name === name));
  const all = [...columns];
  for (const field of lacking.sort((a, b) => positionOf(a) - positionOf(b))) all.splice(positionOf(field), 0, field);
  return all;
}

/** Stands between the names of a place. */
export const INSIDE = '\0';

/** A value at some depth of a record. Its place is the same in all files, whatever they call the inner nodes of a list. */
export interface Part {
  place: string;
  node: SchemaNode;
  /** Absent for a leaf. */
  kind?: 'lists' | 'objects';
}

function* contentOf(node: SchemaNode, place: string): Generator<Part> {
  const collection = collectionOf(node);
  if (node.children.length === 0) yield { place, node };
  else if (!collection) {
    yield { place, node, kind: 'objects' };
    for (const child of node.children) yield* partsOf(child, place + INSIDE + child.element.name);
  } else {
    const { repeated, items } = collection;
    yield { place, node, kind: items.length === 2 ? 'objects' : 'lists' };
    if (items.length === 0) yield* contentOf(repeated, `${place}[]`);
    for (const [index, item] of items.entries())
      yield* partsOf(item, items.length === 2 ? `${place}[${index ? 'value' : 'key'}]` : `${place}[]`);
  }
}

/** A column and all that it holds. Its leaves come in their order. */
export function* partsOf(node: SchemaNode, place: string): Generator<Part> {
  if (isRepeated(node)) yield { place, node, kind: 'lists' };
  yield* contentOf(node, isRepeated(node) ? `${place}[]` : place);
}
