import type { Uses } from '../uses.js';
import { Roles } from './roles.js';
import { overlap, sharedTouches, type Touch } from './touches.js';

/** Whether `afterMap` and `afterReduce` read only what is changed by the functions that the engine itself waits for. */
export function lastHooksAreSettled(uses: Uses): boolean {
  const { syntax } = uses;
  if (!syntax.ofType('Identifier').some(({ name }) => name === 'afterMap' || name === 'afterReduce')) return false;
  const { all: roles, loading, awaited, isWhole } = new Roles(syntax);
  const groups = sharedTouches(uses);
  return (
    isWhole &&
    roles.every(({ earlier, last }) => {
      const mayBeLate = ({ effect, node }: Touch): boolean =>
        (effect === 'sets' || (effect === 'may set' && syntax.variableOf(node) !== undefined)) &&
        (earlier.has(node) || loading.has(node)) &&
        !awaited.has(syntax.functionAround(node)!);
      return groups.every((touches) =>
        touches.filter(mayBeLate).every((set) => !touches.some((read) => last.has(read.node) && overlap(read, set))),
      );
    })
  );
}
