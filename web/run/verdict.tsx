import type { ComponentChildren, JSX } from 'preact';
import { briefLabel } from '../../src/base/counters/brief-label.js';
import { counterLabel } from '../../src/base/counters/counter-name.js';
import { printable } from '../../src/base/text/printable.js';
import { plural } from '../../src/base/text/units.js';
import type { CheckResult, Finding, NamedFigure } from '../../src/tracker/report/report.js';
import type { CheckView, FindingView, RejectCause, RunView } from '../../src/tracker/server/api/views.js';
import { WithCounterLinks } from '../components/counter-links.js';
import { FailureDetails, RecordAt } from '../components/records.js';
import { Icon, Path, type Tone, toneOf } from '../components/values.js';
import { counterAddress, figureAddress, type Query, rejectsAddress, runAddress } from '../lib/addresses.js';
import { counterText, nameText, sentenceCase } from '../lib/format.js';
import { FirstRejects } from './first-rejects.js';
import { Progress } from './progress.js';
import { AftermathText, WithRunLink } from './story.js';

const SEVERITY_TONES: Record<Finding['severity'], Tone> = { info: 'neutral', warning: 'warn', critical: 'bad' };

/** The findings whose cause shows in the timeline, and the view that shows it best. */
const TASKS_BEHIND: Record<string, Query> = {
  skew: { sort: 'slowest' },
  'unsplittable-file': { sort: 'slowest' },
  'lone-reducer': { sort: 'slowest' },
  'tiny-tasks': { phase: 'map' },
  'lost-attempts': {},
};

function headlineOf(run: RunView): [Tone, string] {
  const { state, checks, error } = run;
  const subject = run.steps ? 'The pipeline' : run.partOf ? 'The step' : 'The job';
  const all = checks.passed + checks.failed;
  if (state === 'RUNNING' && !run.input && !run.killRequested)
    return ['live', `${subject} is waiting for its input to end`];
  if (run.silentSince !== undefined) return ['warn', `${subject} has stopped reporting`];
  if (state === 'RUNNING') return ['live', run.killRequested ? `${subject} is being stopped` : `${subject} is running`];
  if (state === 'KILLED') return ['warn', `${subject} was ${run.partOf ? 'stopped' : 'killed'}`];
  if (state === 'FAILED' && error?.code !== 'CHECK_FAILED')
    return ['bad', run.aftermath && run.trust === 'unknown' ? `${subject} could not start` : `${subject} failed`];
  if (checks.failed > 0) {
    const failed = all === 1 ? 'The check failed' : `${checks.failed} of ${all} checks failed`;
    return ['bad', error && !run.profile ? `${failed}, so no output was published` : failed];
  }
  if (run.nothingNew) return ['good', 'There were no new files, so the output was left as it is'];
  if (state === 'UNKNOWN') return ['neutral', 'The source does not say how this job ended'];
  return [
    'good',
    `${subject} succeeded${all === 0 ? '' : ` and passed ${all === 1 ? 'its check' : `all ${all} checks`}`}`,
  ];
}

function Item({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return (
    <li>
      <Icon tone={tone} />
      <div>{children}</div>
    </li>
  );
}

function RejectLinks({ causes, runId }: { causes: RejectCause[]; runId: string }): JSX.Element {
  return (
    <p class="links">
      {causes.map(({ counter, records }) => (
        <a key={`${counter.step} ${counterLabel(counter)}`} href={rejectsAddress(counter.step ?? runId, { counter })}>
          See the {plural(records, 'record')} of {nameText(briefLabel(counter), 60)}
        </a>
      ))}
    </p>
  );
}

/** One for each distribution and distinct count, which opens on the figure that was named first. */
function FigureLinks({ figures, runId }: { figures: NamedFigure[]; runId: string }): JSX.Element | null {
  const textOf = (name: NamedFigure): string =>
    `See the ${name.figure === 'distinct' ? 'values' : 'distribution'} of ${counterText(name, 60)}`;
  const first = figures.filter((name, at) => figures.findIndex((other) => textOf(other) === textOf(name)) === at);
  if (first.length === 0) return null;
  return (
    <p class="links">
      {first.map((name) => (
        <a key={textOf(name)} href={figureAddress(runId, name, name.figure)}>
          {textOf(name)}
        </a>
      ))}
    </p>
  );
}

export function CheckItem({ result, run }: { result: CheckResult & Partial<CheckView>; run: RunView }): JSX.Element {
  const { check, passed, actual, limit, note, counters = [], samples = [], rejects = [] } = result;
  const runId = run.id;
  // Samples of the check's own first counter need no label.
  const needsLabels = samples.some(
    ({ counter }) => counterLabel(counter) !== (counters[0] && counterLabel(counters[0])),
  );
  return (
    <Item tone={passed ? 'good' : 'bad'}>
      <p class="check">
        {result.step && <span class="chip neutral">{result.step}</span>}
        <code>
          <WithCounterLinks text={check} counters={counters} runId={runId} />
        </code>
        <span>
          <span class="hidden">{passed ? 'Passed: ' : 'Failed: '}</span>
          <b class={passed ? undefined : 'bad'}>{printable(actual)}</b>
          {!passed && limit && `; it must be ${printable(limit)}`}
        </span>
      </p>
      {note && <p class="muted">{printable(note)}</p>}
      {samples.map(({ counter, place }, index) => (
        <RecordAt key={index} place={place}>
          {needsLabels && <a href={counterAddress(counter.step ?? runId, counter)}>{counterText(counter)}</a>}
        </RecordAt>
      ))}
      {result.samples &&
        result.extremesAt?.map(([name, place], index) => (
          <RecordAt key={index} place={place}>
            <a href={figureAddress(runId, name, name.figure)}>{`${name.figure}(${counterText(name)})`}</a>
          </RecordAt>
        ))}
      {result.samples?.length === 0 && rejects[0] && (
        <FirstRejects run={{ ...run, id: rejects[0].counter.step ?? runId }} counter={rejects[0].counter} count={3} />
      )}
      {rejects.length > 0 && <RejectLinks causes={rejects} runId={runId} />}
      {!passed && result.samples && <FigureLinks figures={result.figures!} runId={runId} />}
      {!passed && run.acceptCommand && /\bdrift\s*\(/.test(check) && (
        <p class="muted">
          If this is the new level, run <code>{printable(run.acceptCommand)}</code>
        </p>
      )}
    </Item>
  );
}

function FindingItem({ finding, run }: { finding: FindingView; run: RunView }): JSX.Element {
  const { rule, severity, evidence, advice, counters } = finding;
  const isOfReducer = rule === 'skew' && counters.some(({ name }) => name === 'REDUCE_INPUT_RECORDS');
  const tasksQuery = isOfReducer ? { phase: 'reduce', sort: 'records' } : TASKS_BEHIND[rule];
  return (
    <Item tone={SEVERITY_TONES[severity]}>
      <p>
        <span class="hidden">{sentenceCase(severity)}: </span>
        <b>{sentenceCase(rule.replaceAll('-', ' ')).replace(/^Gc /, 'GC ')}.</b>{' '}
        <WithCounterLinks text={evidence} counters={counters} runId={run.id} />
      </p>
      <p class="muted">
        {printable(advice)}{' '}
        {tasksQuery && run.tasks && <a href={runAddress(run.id, '/tasks', tasksQuery)}>See the tasks</a>}
      </p>
    </Item>
  );
}

/** The answer first: how the run ended, and all that needs a person's eye, the worst on top. */
export function Verdict({ run }: { run: RunView }): JSX.Element {
  const { id, state, error, output, final, caveat, aftermath, warnings, findingList } = run;
  const [tone, headline] = headlineOf(run);
  const checks = (passed: boolean): JSX.Element[] =>
    run.checkResults
      .filter((result) => result.passed === passed)
      .map((result, index) => <CheckItem key={index} result={result} run={run} />);
  const earlier = run.doneBy ?? run.resumes;
  const aftermathItem = aftermath && (
    <Item tone={run.resumedAs ? toneOf(run.resumedAs.state) : 'neutral'}>
      <AftermathText aftermath={aftermath} />
    </Item>
  );
  return (
    <section class={`card verdict ${tone}`} aria-label="Verdict">
      <header>
        <Icon tone={tone} />
        <h2 aria-live="polite">{headline}</h2>
        {final && output && (
          <p class="aside">
            <span>
              Output in <Path path={output} />
            </span>
          </p>
        )}
      </header>
      {state === 'RUNNING' && run.input && !run.pipeline && <Progress of={run} />}
      {run.resumedAs && <ul class="items">{aftermathItem}</ul>}
      {error && error.code !== 'CHECK_FAILED' && !(error.code === 'KILLED' && run.job && !run.partOf) && (
        <FailureDetails failure={error} runId={id} />
      )}
      {state === 'FAILED' && error?.code !== 'DRIVER_DIED' && !run.judged && run.rejects?.skipped[0] && (
        <RejectLinks causes={run.rejects.skipped} runId={id} />
      )}
      <ul class="items">
        {checks(false)}
        {!run.resumedAs && aftermathItem}
        {(earlier || run.reuse) && (
          <Item tone="neutral">
            <p>
              {earlier && (
                <b>
                  <WithRunLink text={`${run.doneBy ? 'Reused from' : 'Resumes'} ${earlier}.`} run={earlier} />
                </b>
              )}{' '}
              {run.reuse}
            </p>
          </Item>
        )}
        {run.intake && (
          <Item tone="neutral">
            <p>
              {run.night.join(' ')} {!run.nothingNew && <a href={runAddress(id, '/setup')}>See its input</a>}
            </p>
          </Item>
        )}
        {findingList.map((finding, index) => (
          <FindingItem key={index} finding={finding} run={run} />
        ))}
        {[
          ...(caveat &&
          !(run.nothingNew && final) &&
          (state !== 'RUNNING' || run.silentSince) &&
          (state !== 'UNKNOWN' || run.incomplete)
            ? [caveat]
            : []),
          ...warnings,
        ].map((warning, index) => (
          <Item key={index} tone="warn">
            <p>{printable(warning)}</p>
          </Item>
        ))}
        {checks(true)}
      </ul>
    </section>
  );
}
