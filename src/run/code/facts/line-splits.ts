import type { Node } from 'estree';
import { once } from '../syntax.js';
import type { Uses } from '../uses.js';
import type { Step } from '../values.js';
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
