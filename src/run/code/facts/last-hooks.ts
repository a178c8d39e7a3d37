import type { Node } from 'estree';
import type { Syntax } from '../syntax.js';
import type { Uses } from '../uses.js';
import { ANY, calledName, reachOf, type Step } from '../values.js';
import { runsInCall } from './awaited.js';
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

const TAKING: ReadonlySet<Step> = new Set(['splice', 'shift', 'pop', 'clear']);

/** Where a last hook reads what an interval or an endless loop works out from a queue, and so misses what has come since its last turn. */
export function readBeforeLastTurn(uses: Uses): Node | undefined {
  const { syntax } = uses;
  const takes = ({ effect, end }: Touch): boolean =>
    end.type === 'CallExpression' ? TAKING.has(calledName(end)) : effect === 'sets';
  const intervals = timerCallbacksIn(syntax, 'setInterval').map(({ fn }) => fn);
  for (const repeated of [...intervals, ...endlessLoopsIn(syntax)]) {
    const turn = reachOf([repeated], syntax);
    for (const { earlier, lastHook } of rolesIn(syntax).all) {
      const last = reachOf(lastHook ? [lastHook] : [], syntax);
      // A hook that waits may be waiting for that turn.
      if ([...last].some((node) => node.type === 'AwaitExpression' && !isWithoutConsequence(node, syntax))) continue;
      const isQueue = (touches: readonly Touch[]): boolean =>
        touches.some((touch) => turn.has(touch.node) && takes(touch)) &&
        touches.some(
          ({ effect, node, path }) => effect === 'sets' && path.at(-1) === ANY && earlier.has(node) && !turn.has(node),
        ) &&
        !touches.some(({ node }) => last.has(node));
      if (!sharedTouches(uses).some(isQueue)) continue;
      for (const touches of sharedTouches(uses)) {
        const sets = touches.filter(({ effect, node }) => effect === 'sets' && turn.has(node));
        const read = touches.find(
          (each) =>
            each.effect === 'reads' &&
            last.has(each.node) &&
            sets.some((set) => overlap(each, set)) &&
            !isWithoutConsequence(each.end, syntax),
        );
        if (read) return read.node;
      }
    }
  }
  return undefined;
}
