import type { Node } from 'estree';
import type { NodeOf, Syntax } from '../syntax.js';
import { ANY, keyOf, type Step } from '../values.js';

// V8 quotes code in some errors, as in "row.get(...).spilt is not a function". A rewrite must not show there.

/** `pieces` is a list of texts, and `cells` an object of them. */
export type Kind = 'text' | 'number' | 'pieces' | 'list' | 'cells';

const giving = (kind: Kind | undefined, names: string): [Step, Kind | undefined][] =>
  names.split(' ').map((name) => [name, kind]);
const listMethods = (own: Kind, item: Kind | undefined): Map<Step, Kind | undefined> =>
  new Map([
    ...giving(own, 'filter slice sort toSorted reverse toReversed'),
    ...giving('list', 'map flatMap concat'),
    ...giving(item, 'at pop shift find findLast'),
    ...giving('text', 'join'),
    ...giving(undefined, 'forEach reduce some every includes indexOf findIndex entries'),
  ]);

/** Methods that a value of each kind is sure to have, and what they give. */
const METHODS: Record<Kind, ReadonlyMap<Step, Kind | undefined>> = {
  text: new Map([
    ...giving('text', 'trim trimStart trimEnd toLowerCase toUpperCase slice substring at charAt'),
    ...giving('text', 'replace replaceAll padStart padEnd normalize'),
    ...giving('pieces', 'split'),
    ...giving(undefined, 'includes startsWith endsWith indexOf lastIndexOf match charCodeAt localeCompare'),
  ]),
  number: new Map(giving('text', 'toFixed toString')),
  pieces: listMethods('pieces', 'text'),
  list: listMethods('list', undefined),
  cells: new Map(),
};

/** Whether an error could quote the expression, whose value is of this kind or undefined. */
export function mayBeQuoted(node: Node, kind: Kind | undefined, syntax: Syntax): boolean {
  const parent = syntax.parentOf(node);
  const isList = kind === 'pieces' || kind === 'list';
  switch (parent.type) {
    case 'MemberExpression': {
      if (parent.object !== node) return mayBeQuoted(parent, undefined, syntax);
      const key = keyOf(parent);
      const call = syntax.parentOf(parent);
      if (call.type === 'CallExpression' && call.callee === parent)
        return !kind || !METHODS[kind].has(key) || mayBeQuoted(call, METHODS[kind].get(key), syntax);
      const isText = kind === 'cells' || (kind === 'pieces' && (key === ANY || Number.isInteger(Number(key))));
      return mayBeQuoted(parent, isText ? 'text' : undefined, syntax);
    }
    case 'ChainExpression':
    case 'LogicalExpression':
      return mayBeQuoted(parent, parent.type === 'ChainExpression' || kind === 'text' ? kind : undefined, syntax);
    case 'CallExpression':
    case 'NewExpression':
      return parent.callee === node;
    case 'VariableDeclarator':
      return parent.id.type !== 'Identifier' && !isList && !(kind === 'cells' && parent.id.type === 'ObjectPattern');
    case 'ForOfStatement':
    case 'SpreadElement':
      return !isList;
    default:
      return parent.type === 'TaggedTemplateExpression';
  }
}

/** How an error quotes a chain of names, properties and calls. Undefined for any other expression. */
function quoteOf(node: Node): string | undefined {
  if (node.type === 'Identifier') return node.name;
  if ((node.type !== 'CallExpression' && node.type !== 'MemberExpression') || node.optional) return undefined;
  const head = quoteOf(node.type === 'CallExpression' ? node.callee : node.object);
  if (head === undefined || node.type === 'CallExpression') return head && `${head}(...)`;
  const { property, computed } = node;
  if (property.type === 'Identifier') return computed ? `${head}[${property.name}]` : `${head}.${property.name}`;
  return property.type === 'Literal' && typeof property.value === 'number' ? `${head}[${property.value}]` : undefined;
}

/** The error of a call whose method is missing, if that can be told. */
export function notAFunction(call: NodeOf<'CallExpression'>, syntax: Syntax): string | undefined {
  const parent = syntax.parentOf(call);
  const isIterated =
    parent.type === 'ForOfStatement' ||
    (parent.type === 'VariableDeclarator' && parent.id.type === 'ArrayPattern') ||
    (parent.type === 'SpreadElement' && syntax.parentOf(parent).type === 'ArrayExpression');
  const quote = quoteOf(call) && quoteOf(call.callee);
  return quote && `${quote} is not a function${isIterated ? ' or its return value is not iterable' : ''}`;
}
