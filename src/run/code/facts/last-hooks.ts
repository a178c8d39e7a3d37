import type { Node } from 'estree';
import { ADDING, TAKING } from '../changing-methods.js';
import type { Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';
import { ANY, calledName, keyOf } from '../values.js';
import { runsInCall } from './awaited.js';
import { reachWithMethods } from './effects.js';
import { isWithoutConsequence } from './inert.js';
import { rolesIn } from './roles.js';
import { endlessLoopsIn, timerCallbacksIn } from './schedules.js';
import { overlap, sharedTouches, type Touch } from './touches.js';

export const namesLastHook = (syntax: Syntax): boolean =>
  syntax.ofType('Identifier').some(({ name }) => name === 'afterMap' || name === 'afterReduce');

/** Whether `afterMap` and `afterReduce` read only what is changed while the engine waits. */
export function lastHooksAreSettled(uses: Uses): boolean {
  const { syntax } = uses;
  if (!namesLastHook(syntax)) return false;
  const { all: roles, loading, isWhole } = rolesIn(syntax);
  const groups = sharedTouches(uses);
  return (
    isWhole &&
    roles.every(({ earlier, last }) => {
      const mayBeLate = ({ effect, node }: Touch): boolean =>
        (effect === 'sets' ||
          (effect === 'may set' &&
            (syntax.isReference(node) ? !!syntax.variableOf(node) : node.type !== 'ThisExpression'))) &&
        (earlier.has(node) || loading.has(node)) &&
        !runsInCall(node, uses);
      return groups.every((touches) =>
        touches.filter(mayBeLate).every((set) => !touches.some((read) => last.has(read.node) && overlap(read, set))),
      );
    })
  );
}

/** Where a last hook reads what an interval or an endless loop works out from a queue, and so misses what has come since its last turn. */
export function readBeforeLastTurn({ syntax }: Uses): Node | undefined {
  // The variable and the names of the properties that lead to a place, innermost first. An object may have many names.
  const placeOf = (node: Node): unknown[] => {
    if (node.type !== 'MemberExpression') return syntax.variableOf(node) ? [syntax.variableOf(node)] : [];
    return [...(keyOf(node) === ANY || keyOf(node) === 'length' ? [] : [keyOf(node)]), ...placeOf(node.object)];
  };
  const changedBy = (nodes: Iterable<Node>, calls: ReadonlySet<unknown>, assigns: boolean): unknown[][] =>
    [...nodes].flatMap((node) => {
      if (node.type === 'CallExpression' && node.callee.type === 'MemberExpression')
        return calls.has(calledName(node)) ? [placeOf(node.callee.object)] : [];
      const target =
        node.type === 'AssignmentExpression' ? node.left : node.type === 'UpdateExpression' && node.argument;
      return assigns && target ? [placeOf(target)] : [];
    });
  const intervals = timerCallbacksIn(syntax, 'setInterval').map(({ fn }) => fn);
  for (const repeated of [...intervals, ...endlessLoopsIn(syntax)]) {
    const turn = reachWithMethods(repeated, syntax);
    for (const { earlier, lastHook } of rolesIn(syntax).all) {
      const last = lastHook ? [...reachWithMethods(lastHook, syntax)] : [];
      // A hook that waits may be waiting for that turn.
      if (last.some((node) => node.type === 'AwaitExpression' && !isWithoutConsequence(node, syntax))) continue;
      const added = changedBy(
        [...earlier].filter((node) => !turn.has(node)),
        ADDING,
        false,
      ).map(([name]) => name);
      const isQueue = ([name]: unknown[]): boolean =>
        name !== undefined && added.includes(name) && !last.some((node) => placeOf(node)[0] === name);
      if (!changedBy(turn, TAKING, true).some(isQueue)) continue;
      const results = changedBy(turn, ADDING, true);
      const read = last.find((node) => {
        const [[name], parent] = [placeOf(node), syntax.parentOf(node)];
        const isWhole = parent.type !== 'MemberExpression';
        const isResult = results.some((place) => name && (place[0] === name || (isWhole && place.includes(name))));
        return isResult && !turn.has(node) && !isWithoutConsequence(node, syntax);
      });
      if (read) return read;
    }
  }
  return undefined;
}
