import type { Uses } from '../uses.js';
import { reachWithMethods } from './effects.js';
import { isDropped, isWithoutConsequence } from './inert.js';
import { rolesIn } from './roles.js';
import { overlap, sharedTouches } from './touches.js';

/** The name of a variable that carries something from one call of `map` or `reduce` to another, or to a last hook. */
export function carriedIn(uses: Uses): string | undefined {
  const { syntax } = uses;
  // Only the functions for records and groups get their context after another argument.
  const starts = rolesIn(syntax).all.flatMap(({ takers }) => takers.filter(({ position }) => position > 0));
  const reached = reachWithMethods(
    starts.map(({ taker }) => taker),
    syntax,
  );
  for (const touches of sharedTouches(uses))
    for (const set of touches.filter(({ effect, node }) => effect === 'sets' && reached.has(node))) {
      const variable = syntax.variableOf(set.node);
      if (variable ? reached.has(variable.scope.variableScope.block) : set.node.type === 'ThisExpression') continue;
      // `n++` reads too, if its value is used.
      const values = touches
        .filter((each) => each.effect !== 'may set' && overlap(each, set))
        .map(({ effect, end }) => (effect === 'reads' ? end : syntax.parentOf(end)))
        .filter((value) => value.type !== 'ExpressionStatement');
      const isRelied = values.some((value) => !isDropped(value, syntax) && !isWithoutConsequence(value, syntax));
      if (isRelied) return String(set.path[0]);
    }
  return undefined;
}
