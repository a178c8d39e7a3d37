import { Ledger } from '../../../base/counters/built-in.js';
import { getAt } from '../../../base/counters/by-counter.js';
import type { DataSource, Report, StepReport } from '../../report/report.js';
import { recordsWritten, stepLabel, stoppedText } from '../../report/steps.js';
import type { StepEdge, StepsView } from './views.js';

export function stepsView({ steps, published = [], log, countsOnce, error }: Report): StepsView | undefined {
  if (!steps) return undefined;
  const places = new Map(steps.map(({ id }, place) => [id, place]));
  const edgeOf = ({ step, ...source }: DataSource, taken: string | undefined): StepEdge => {
    const from = places.get(step!);
    return {
      ...source,
      from,
      records: from === undefined ? undefined : recordsWritten(steps[from]!, source.output ?? taken),
    };
  };
  const viewOf = (whole: StepReport): StepsView['steps'][number] => {
    const { counters, sources, name, round, samples, params, ...step } = whole;
    const isJudged = step.state === 'SUCCEEDED' || (error?.code === 'CHECK_FAILED' && error.step?.id === step.id);
    return {
      ...step,
      label: stepLabel({ name, round }),
      stopped: stoppedText(whole, error),
      trust: isJudged ? 'final' : step.state === 'RUNNING' ? 'provisional' : 'incomplete',
      // If no task succeeded there are no totals, and what is counted is then none.
      read: getAt(counters, Ledger.RECORDS_READ)?.total ?? (step.state === 'RUNNING' ? undefined : 0),
      rejected: getAt(counters, Ledger.RECORDS_QUARANTINED)?.total,
      written: step.state === 'RUNNING' && !getAt(counters, Ledger.RECORDS_READ) ? undefined : recordsWritten(whole),
      // A result as an input is only what its job has emitted, while all of it is published.
      sources: sources.map((source) => edgeOf(source, '')),
    };
  };
  return { steps: steps.map(viewOf), published: published.map((source) => edgeOf(source, undefined)), log, countsOnce };
}
