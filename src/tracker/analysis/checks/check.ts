import type { CounterQuery } from '../../../base/counters/resolve-counter.js';
import type { FigureName } from '../../report/figures.js';
import type { Rational } from './rational.js';

export type Operator = '+' | '-' | '*' | '/';
export type Comparison = '<' | '<=' | '>' | '>=' | '==' | '!=';

export interface CounterReference {
  readonly query: CounterQuery;
  /** The name as the check spells it. */
  readonly text: string;
  /** Whether it stands in `new(…)`, for what the maps of this run have added. */
  readonly isNew?: boolean;
  /** What follows `??`. */
  readonly fallback?: Rational;
}

/** Its `text` is the whole call, and `subject` the name inside it. */
export interface FigureReference extends CounterReference {
  readonly figure: FigureName;
  readonly subject: string;
}

export type Expression =
  | { readonly kind: 'number'; readonly value: Rational; readonly isPercentage: boolean }
  | { readonly kind: 'counter' | 'drift'; readonly counter: CounterReference | FigureReference }
  | { readonly kind: 'negation'; readonly operand: Expression }
  | {
      readonly kind: 'operation';
      readonly operator: Operator;
      readonly left: Expression;
      readonly right: Expression;
      /** Names the divisor when it turns out to be 0. */
      readonly rightText: string;
    };

/** A parsed condition on counters. */
export interface Check {
  readonly text: string;
  /** Whether judging it needs earlier runs. */
  readonly usesDrift: boolean;
  readonly left: Expression;
  readonly comparison: Comparison;
  readonly right: Expression;
  /** In the order in which they are written. */
  readonly counters: readonly CounterReference[];
  readonly figures: readonly FigureReference[];
}
