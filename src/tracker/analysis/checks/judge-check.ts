import { entriesOf, getAt } from '../../../base/counters/by-counter.js';
import { matchCounter } from '../../../base/counters/resolve-counter.js';
import { MaptallyError } from '../../../base/errors/maptally-error.js';
import { HIDDEN } from '../../../base/text/phrase.js';
import type { CheckResult, Measures, NamedFigure, Report, RunCounter, RunStatus } from '../../report/report.js';
import { scopeOf } from '../../report/steps.js';
import { NO_BASELINE } from '../../report/story.js';
import type { Check, Comparison } from './check.js';
import { Evaluation } from './evaluation.js';
import { subjectOf } from './figure-of.js';
import { compare } from './rational.js';
import { showSides } from './show-sides.js';

type Run = Pick<Report, 'state' | 'incomplete' | 'mayLackCounters'> & Measures;
type Verdict = Pick<CheckResult, 'passed' | 'actual' | 'limit'>;

const HOLDS: Record<Comparison, (order: number) => boolean> = {
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
  '==': (order) => order === 0,
  '!=': (order) => order !== 0,
};

const UNFIT_STATES: Partial<Record<RunStatus, string>> = {
  FAILED: 'the run failed',
  KILLED: 'the run was killed',
  RUNNING: 'the run has not finished',
};

/** Why no check can pass on this run, whatever its counters say. */
function unfitness({ state, incomplete, counters }: Run): string | undefined {
  if (UNFIT_STATES[state]) return UNFIT_STATES[state];
  if (entriesOf(counters).next().done) return 'the run has no counters';
  return incomplete === undefined ? undefined : "the run's counters are incomplete";
}

/** What the run has of the things that a check names, each once. */
function namedBy<Reference, Named>(
  references: readonly Reference[],
  find: (each: Reference) => Named | undefined,
): Named[] {
  const named = new Map<string, Named>();
  for (const reference of references) {
    try {
      const found = find(reference);
      if (found) named.set(JSON.stringify(found), found);
    } catch (error) {
      // The verdict reports an ambiguous name.
      if (!(error instanceof MaptallyError)) throw error;
    }
  }
  return [...named.values()];
}

const countersNamed = (check: Check, run: Measures): RunCounter[] =>
  namedBy(check.counters, ({ query }) => {
    const [scope, rest] = scopeOf(run, query);
    const counter = matchCounter(scope.counters, rest);
    const step = run.steps?.find((each) => each === scope)?.id;
    return counter && getAt(scope.counters, counter) && { ...counter, ...(step && { step }) };
  });

const figuresNamed = (check: Check, run: Measures): NamedFigure[] =>
  namedBy(check.figures, (reference) => {
    const subject = subjectOf(run, reference);
    return subject && { ...subject, figure: reference.figure };
  });

function compareSides(check: Check, evaluation: Evaluation): Verdict {
  try {
    const left = evaluation.evaluate(check.left);
    const right = evaluation.evaluate(check.right);
    if (!left || !right) return { passed: true, actual: evaluation.lack };
    // How many digits the sides need would tell of a hidden one too.
    const [actual, limit] = evaluation.isPrivate
      ? [HIDDEN, check.right.kind === 'number' ? showSides(check, right, right)[1] : HIDDEN]
      : showSides(check, left, right);
    return { passed: HOLDS[check.comparison](compare(left, right)), actual, limit: `${check.comparison} ${limit}` };
  } catch (error) {
    if (!(error instanceof MaptallyError)) throw error;
    if (error.advice) evaluation.notes.add(error.advice);
    return { passed: false, actual: error.problem };
  }
}

/** Judges a run by its totals. `baseline` holds the earlier runs that `drift` may use. */
export function judgeCheck(check: Check, run: Run, baseline: readonly Measures[]): CheckResult {
  const evaluation = new Evaluation(run, baseline);
  const { notes } = evaluation;
  const figures = figuresNamed(check, run);
  const unfit = unfitness(run);
  const verdict = unfit === undefined ? compareSides(check, evaluation) : { passed: false, actual: unfit };
  if (run.incomplete) notes.add(run.incomplete);
  if (unfit === undefined && run.state === 'UNKNOWN') {
    notes.add('The source does not say how the job ended, so only its counters were judged.');
  }
  return {
    check: check.text,
    ...verdict,
    ...(notes.size > 0 && { note: [...notes].join(' ') }),
    counters: countersNamed(check, run),
    ...(figures.length > 0 && { figures }),
  };
}

/** Fails a drift that has passed, where the history lacks the runs that it should have been compared with. */
export function needingBaseline(result: CheckResult): CheckResult {
  if (!result.passed || !/\bdrift\s*\(/.test(result.check)) return result;
  return {
    ...result,
    passed: false,
    actual: 'no baseline',
    note: `${NO_BASELINE} Set MAPTALLY_HOME to the history that has, or accept this run and run the job again.`,
  };
}
