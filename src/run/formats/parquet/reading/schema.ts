import type { SchemaElement } from 'hyparquet';
import { LIMITS } from '../../../../base/settings/limits.js';
import { Damage, Unsupported } from '../../binary/stored-file.js';

/** A level must fit a byte, and a record must stay within the depth of a value. */
const MOST_DEPTH = LIMITS.valueDepth / 2;

export interface SchemaNode {
  element: SchemaElement;
  children: SchemaNode[];
  /** How many of the nodes down to this one may be absent, and how many of those are repeated. */
  definition: number;
  repetition: number;
  /** The leaves at and below it, which are what a row group has chunks of. */
  leaves: Leaf[];
}

export interface Leaf {
  node: SchemaNode;
  /** Among the leaves of the whole schema. */
  index: number;
}

/** The footer lists the tree from the top down, each node with the number of its children. */
export function schemaTree(elements: readonly SchemaElement[]): SchemaNode {
  let [next, leaves] = [0, 0];
  const nodeBelow = (parent: SchemaNode | undefined, depth: number): SchemaNode => {
    const element = elements[next++];
    if (element?.name === undefined) throw new Damage('its schema is not whole');
    if (depth > MOST_DEPTH) throw new Unsupported(`is nested more than ${MOST_DEPTH} levels deep`);
    const kind = element.repetition_type ?? 'REQUIRED';
    const node: SchemaNode = {
      element,
      children: [],
      leaves: [],
      definition: parent ? parent.definition + Number(kind !== 'REQUIRED') : 0,
      repetition: parent ? parent.repetition + Number(kind === 'REPEATED') : 0,
    };
    while (node.children.length < (element.num_children ?? 0)) node.children.push(nodeBelow(node, depth + 1));
    const isLeaf = parent !== undefined && node.children.length === 0;
    node.leaves = isLeaf ? [{ node, index: leaves++ }] : node.children.flatMap((child) => child.leaves);
    return node;
  };
  const root = nodeBelow(undefined, 0);
  if (next < elements.length) throw new Damage('its schema has columns outside its tree');
  return root;
}

export function assertNamesDiffer(nodes: readonly SchemaNode[]): void {
  if (new Set(nodes.map(({ element }) => element.name)).size < nodes.length)
    throw new Unsupported('has two columns of one name');
}

/** The field of this name or else, as writers differ in that, the one that has it in other letter case. */
export function named<Field extends { name: string }>(fields: readonly Field[], name: string): Field | undefined {
  const exact = fields.filter((field) => field.name === name);
  const found = exact.length > 0 ? exact : fields.filter((field) => field.name.toLowerCase() === name.toLowerCase());
  if (found.length > 1) throw new Unsupported('has two columns of one name');
  return found[0];
}

export const isRepeated = ({ element }: SchemaNode): boolean => element.repetition_type === 'REPEATED';

/** Whether the repeated node of a list is itself the element, as it was before lists had three levels. */
function isElement(repeated: SchemaNode, list: SchemaNode): boolean {
  const { children, element } = repeated;
  return (
    children.length !== 1 || isRepeated(children[0]!) || ['array', `${list.element.name}_tuple`].includes(element.name)
  );
}

/** For a list or a map: its repeated node, and below that a key and a value, an element, or nothing if it is the element. */
export function collectionOf(node: SchemaNode): { repeated: SchemaNode; items: SchemaNode[] } | undefined {
  const [repeated, other] = node.children;
  if (!repeated || other || !isRepeated(repeated)) return undefined;
  const annotation = node.element.logical_type?.type ?? node.element.converted_type;
  const items = repeated.children;
  if (annotation === 'LIST') return { repeated, items: isElement(repeated, node) ? [] : items };
  return annotation?.startsWith('MAP') && (items.length === 1 || items.length === 2) ? { repeated, items } : undefined;
}
