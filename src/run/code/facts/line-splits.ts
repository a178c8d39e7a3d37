import type { Node } from 'estree';
import { type NodeOf, once, type Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';
import { keyOf, type Step } from '../values.js';
import { mapsIn } from './stays-here.js';

/** These mostly give a line back as it is. */
const TIDYING: ReadonlySet<Step | undefined> = new Set(['trim', 'trimStart', 'trimEnd', 'toLowerCase']);

/** The calls of methods on what may be the line that `map` was given. */
export const callsOnLines = once((uses: Uses): ReadonlySet<Node> => {
  const ofLine = mapsIn(uses.syntax).flatMap((map) => uses.ofArgument(map, 0));
  const calls = new Set<Node>();
  for (const { kind, path, node } of ofLine) {
    if (kind !== 'call' || path.length !== 1 || calls.has(node)) continue;
    calls.add(node);
    if (TIDYING.has(path[0])) ofLine.push(...uses.ofValue(node));
  }
  return calls;
});

function indexOf(step: Step | undefined): number | undefined {
  const index = typeof step === 'string' ? Number(step) : -1;
  return Number.isInteger(index) && index >= 0 && String(index) === step ? index : undefined;
}

/** The only pieces of a split that the code can see, beside their number. Undefined if it may see any. */
export function piecesSeen(call: Node, uses: Uses): number[] | undefined {
  const parent = uses.syntax.parentOf(call);
  if (parent.type === 'VariableDeclarator' && parent.id.type === 'ArrayPattern') {
    const { elements } = parent.id;
    return elements.at(-1)?.type === 'RestElement' ? undefined : elements.flatMap((each, at) => (each ? at : []));
  }
  const seen: number[] = [];
  for (const { kind, path } of uses.ofValue(call)) {
    const index = indexOf(path[0]);
    // A call of an element would get the whole list, and a write may change which pieces it has.
    const reachesList = path.length === 1 && (kind === 'call' || kind === 'write');
    if (reachesList || (index === undefined && path[0] !== 'length')) return undefined;
    if (index !== undefined) seen.push(index);
  }
  return seen;
}

type Emit = NodeOf<'CallExpression'> & { callee: NodeOf<'MemberExpression'> };

/** `ctx.emit(key, value)`, with a value that runs no code of the job's. */
function isPlainEmit(call: Node, key: Node): call is Emit {
  if (call.type !== 'CallExpression' || call.optional || call.callee.type !== 'MemberExpression') return false;
  const { callee } = call;
  const [first, value, more] = call.arguments;
  const isPlain = (value?.type === 'Literal' || value?.type === 'Identifier') && !more;
  return (
    isPlain && first === key && !callee.optional && callee.object.type === 'Identifier' && keyOf(callee) === 'emit'
  );
}

function testsForEmpty(parent: Node): boolean {
  if (parent.type !== 'BinaryExpression')
    return parent.type === 'IfStatement' || (parent.type === 'UnaryExpression' && parent.operator === '!');
  const isEmpty = (side: Node): boolean => side.type === 'Literal' && side.value === '';
  return ['===', '!=='].includes(parent.operator) && [parent.left, parent.right].some(isEmpty);
}

/** For a loop that does nothing with its items but to emit them as keys, and to ask whether they are empty: those emits. */
export function emitsOfItems(loop: Node, syntax: Syntax): Emit[] | undefined {
  const fn = syntax.functionAround(loop);
  if (loop.type !== 'ForOfStatement' || loop.left.type !== 'VariableDeclaration' || !fn || fn.async || fn.generator)
    return undefined;
  if (loop.left.kind !== 'const' || loop.left.declarations[0]!.id.type !== 'Identifier') return undefined;
  const emits: Emit[] = [];
  for (const { identifier, from, init } of syntax.declaredBy(loop.left)[0]!.references) {
    const parent = syntax.parentOf(identifier as Node);
    if (from.variableScope.block !== fn) return undefined;
    if (isPlainEmit(parent, identifier as Node)) emits.push(parent);
    else if (!init && !testsForEmpty(parent)) return undefined;
  }
  return emits;
}
