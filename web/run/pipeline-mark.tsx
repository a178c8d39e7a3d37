import type { JSX } from 'preact';
import { plural } from '../../src/base/text/units.js';
import type { RunSummary } from '../../src/tracker/report/summary.js';

/** Stands beside the name of a run that is a pipeline. */
export function PipelineMark({ run: { steps } }: { run: RunSummary }): JSX.Element | null {
  if (!steps) return null;
  return (
    <span class="chip neutral" title={plural(steps.total, 'step')}>
      Pipeline
    </span>
  );
}
