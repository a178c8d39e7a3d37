import { Ledger } from '../../base/counters/built-in.js';
import { getAt } from '../../base/counters/by-counter.js';
import { printable } from '../../base/text/printable.js';
import { grouped, plural, readableDuration } from '../../base/text/units.js';
import { elapsedOf, type Report, type StepReport } from '../report/report.js';
import { recordsWritten, stepLabel, stoppedText } from '../report/steps.js';
import { tableLines } from './table.js';

const timeOf = (step: StepReport): string => (step.reused ? 'reused' : readableDuration(elapsedOf(step) ?? 0));
const totalOf = ({ counters }: StepReport, counter: typeof Ledger.RECORDS_READ): number =>
  Number(getAt(counters, counter)?.total ?? 0);

export const stepEndedLine = (step: StepReport): string =>
  `Step ${stepLabel(step)}: ${plural(totalOf(step, Ledger.RECORDS_READ), 'record')} read, ${grouped(recordsWritten(step))} written (${timeOf(step)})`;

export function stepLines({ id, steps = [], error }: Report): string[] {
  if (steps.length === 0) return [];
  const labels = new Map(steps.map((step) => [step.id, stepLabel(step)]));
  const rows = steps.map((step) => [
    stepLabel(step),
    step.state,
    ...[totalOf(step, Ledger.RECORDS_READ), totalOf(step, Ledger.RECORDS_QUARANTINED), recordsWritten(step)].map(
      grouped,
    ),
    timeOf(step),
    printable(
      [
        ...new Set(
          step.sources.map(({ step, output }) =>
            step ? [labels.get(step), output].filter(Boolean).join('/') : 'files',
          ),
        ),
      ].join(', '),
    ),
  ]);
  return [
    ...tableLines([['Step', 'State', 'Read', 'Quarantined', 'Written', 'Took', 'From'], ...rows], [2, 3, 4, 5]),
    ...steps.flatMap((step) => {
      const why = stoppedText(step, error);
      return why ? `  ${stepLabel(step)}: ${why}` : [];
    }),
    `  See a step with: maptally show ${id}/${steps.at(-1)!.name}`,
  ];
}
