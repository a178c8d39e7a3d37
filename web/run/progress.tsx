import type { JSX } from 'preact';
import { grouped, plural } from '../../src/base/text/units.js';
import { type StepReport, shareDone } from '../../src/tracker/report/report.js';
import type { RunSummary } from '../../src/tracker/report/summary.js';
import { silenceOf } from '../../src/tracker/report/trust.js';
import { Bar, progressText } from '../components/values.js';
import { runAddress } from '../lib/addresses.js';
import { sentenceCase } from '../lib/format.js';
import { serverNow } from '../lib/request.js';

/** Both phases of a job or a step. */
export function Progress({
  of: { id, progress, tasks },
}: {
  of: Pick<StepReport, 'id' | 'progress' | 'tasks'>;
}): JSX.Element {
  const phases = (['map', 'reduce'] as const).filter((phase) => phase === 'map' || tasks?.reduce.total);
  return (
    <div class="progress">
      {phases.map((phase) => (
        <div key={phase}>
          <p>
            <b>
              {sentenceCase(phase)} {progressText(progress?.[phase] ?? 0)}
            </b>
            {tasks && (
              <a href={runAddress(id, '/tasks', { phase })}>
                {grouped(tasks[phase].succeeded)} of {plural(tasks[phase].total, 'task')} done
                {tasks[phase].waiting && `, ${grouped(tasks[phase].waiting)} waiting`}
              </a>
            )}
          </p>
          <Bar share={progress?.[phase] ?? 0} />
        </div>
      ))}
    </div>
  );
}

const MOST_STEPS = 3;

/** For a list. Nobody knows how many steps a pipeline will take, so it has a bar for each that is under way. */
export function BriefProgress({ run }: { run: RunSummary }): JSX.Element {
  const silence = silenceOf(run, serverNow());
  const bars = run.steps?.running.slice(0, MOST_STEPS) ?? [{ label: '', share: shareDone(run) }];
  return (
    <>
      {bars.map(({ label, share }) => (
        <span key={label} class="inline-progress">
          <Bar share={share} />
          {progressText(share)} {label && `of step ${label}`}
        </span>
      ))}
      {silence && <small class="trust warn">{sentenceCase(silence)}</small>}
    </>
  );
}
