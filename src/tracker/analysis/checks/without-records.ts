import type { FigureName } from '../../report/figures.js';
import type { Check, Expression } from './check.js';
import { rational } from './rational.js';

/** The figures that no numbers at all still have. */
const START_AT_ZERO: readonly FigureName[] = ['count', 'sum', 'distinct'];

function isConstant(expression: Expression): boolean {
  if (expression.kind === 'negation') return isConstant(expression.operand);
  if (expression.kind === 'operation') return isConstant(expression.left) && isConstant(expression.right);
  return expression.kind === 'number';
}

function atZero(expression: Expression): Expression | undefined {
  switch (expression.kind) {
    case 'number':
      return expression;
    case 'drift':
      return undefined;
    case 'counter': {
      const { counter } = expression;
      const startsAtZero = !('figure' in counter) || START_AT_ZERO.includes(counter.figure);
      const value = counter.fallback ?? (startsAtZero ? rational(0n) : undefined);
      return value && { kind: 'number', value, isPercentage: false };
    }
    case 'negation': {
      const operand = atZero(expression.operand);
      return operand && { ...expression, operand };
    }
    case 'operation': {
      if (expression.operator === '/' && !isConstant(expression.right)) return undefined;
      const [left, right] = [atZero(expression.left), atZero(expression.right)];
      return left && right && { ...expression, left, right };
    }
  }
}

/** A check as it reads for a run in which no task ran. Undefined if it needs a ratio, a baseline or some numbers. */
export function withoutRecords(check: Check): Check | undefined {
  const [left, right] = [atZero(check.left), atZero(check.right)];
  return left && right && { ...check, left, right };
}
