import type { JSX } from 'preact';
import { describeBuiltIn, GROUP, isUserGroup } from '../../src/base/counters/built-in.js';
import { printable } from '../../src/base/text/printable.js';
import { plural } from '../../src/base/text/units.js';
import { SAMPLES_PER_COUNTER } from '../../src/tracker/report/evidence.js';
import { isImported } from '../../src/tracker/report/trust.js';
import type { CounterView, RunView } from '../../src/tracker/server/api/views.js';
import { Card, Facts } from '../components/card.js';
import { LineChart } from '../components/charts.js';
import { Pager } from '../components/controls.js';
import { Loaded, Notice } from '../components/notice.js';
import { RecordAt, WithCode } from '../components/records.js';
import { Bar, Value } from '../components/values.js';
import { attemptAddress, rejectsAddress, runAddress, runApi } from '../lib/addresses.js';
import { counterText, exactValue, nameText, readableValue, taskText, unitOf } from '../lib/format.js';
import { useLocation, useTitle } from '../lib/router.js';
import { useResource, whileRunning } from '../lib/use-resource.js';
import { FirstRejects } from '../run/first-rejects.js';
import { TrendCard } from '../run/trend.js';
import { TrustMark } from '../run/trust-mark.js';
import { CheckItem } from '../run/verdict.js';

interface Props {
  run: RunView;
  counter: CounterView;
}

function Summary({ run, counter }: Props): JSX.Element {
  const { group, name, map, reduce, total, checks, leftOut } = counter;
  const described = describeBuiltIn(group, name);
  const unit = unitOf(counter);
  const hasPhases = group !== GROUP.job;
  return (
    <section class="card counter-summary" aria-label="Counter">
      <div class="page-title">
        <div>
          <a href={runAddress(run.id, '', { group })}>{nameText(counter.shown.group)}</a>
          <h2>
            {nameText(counter.shown.name, 1000)} <TrustMark of={run} />
          </h2>
          {described && (
            <p class="muted">
              <WithCode text={described.meaning} /> In checks it is <code>{nameText(name)}</code>.
            </p>
          )}
        </div>
        <Facts
          facts={{
            Map: hasPhases && <Value value={map} unit={unit} />,
            Reduce: hasPhases && <Value value={reduce} unit={unit} />,
            Total: (
              <>
                <Value value={total} unit={unit} />
                {unit !== 'count' && <small>{exactValue(total, unit)}</small>}
              </>
            ),
          }}
        />
      </div>
      {run.caveat && (
        <p class="muted">
          {printable(run.caveat)}{' '}
          {leftOut !== undefined &&
            `Attempts that did not succeed had counted ${exactValue(leftOut, unit)}, which the total leaves out.`}
        </p>
      )}
      <ul class="items">
        {checks.map((result, index) => (
          <CheckItem key={index} result={result} run={run} />
        ))}
      </ul>
    </section>
  );
}

function whyNoSamples({ run, counter }: Props): string {
  if (!run.job) return 'Hadoop keeps none, so an imported run has none.';
  if (run.state === 'RUNNING') return 'They appear when a task that raised the counter ends.';
  if (counter.leftOut !== undefined) return 'An attempt that was stopped leaves none.';
  if (counter.total === 0) return 'Nothing raised this counter.';
  if (run.intake?.mode === 'update')
    return 'An update has samples only of the files that it has read. Each kept task leads to the run that has its own.';
  return 'It was raised outside any record, or the job keeps no samples or already has as many as it keeps.';
}

function Samples({ run, counter }: Props): JSX.Element {
  const { samples, rejects } = counter;
  const allRejects = rejects > 0 && (
    <a href={rejectsAddress(run.id, { counter })}>See all {plural(rejects, 'reject')}</a>
  );
  return (
    <Card title="Sample records" aside={allRejects}>
      {samples.length === 0 && rejects > 0 && <FirstRejects run={run} counter={counter} count={SAMPLES_PER_COUNTER} />}
      {samples.length + rejects === 0 && <Notice title="No samples">{whyNoSamples({ run, counter })}</Notice>}
      {samples.map((place, index) => (
        <RecordAt key={index} place={place} />
      ))}
    </Card>
  );
}

function Rise({ run, counter }: Props): JSX.Element {
  const start = run.startedAt ?? counter.rise[0]?.at ?? 0;
  const points = counter.rise.map(({ at, total }) => ({ after: Math.max(0, at - start), value: total }));
  return (
    <Card title="During the run">
      {points.length > 0 ? (
        <LineChart points={[{ after: 0, value: 0 }, ...points]} unit={unitOf(counter)} />
      ) : (
        <Notice title="Not followed over time">
          {run.job
            ? "A run follows its tasks' built-in counters and the first 100 of its own."
            : 'An imported run has its last values only.'}
        </Notice>
      )}
    </Card>
  );
}

function whyNoTasks(run: RunView): string {
  if (isImported(run)) return 'The source of this run does not list its tasks';
  return run.steps?.total ? "A pipeline's tasks are on the pages of its steps" : 'No task has started';
}

function ByTask({ run, counter }: Props): JSX.Element {
  const { tasks, spread } = counter;
  const unit = unitOf(counter);
  if (!tasks || !spread) {
    return (
      <Card title="In each task">
        <Notice title={tasks ? 'No task has raised it' : whyNoTasks(run)}>
          {counter.group === GROUP.job && 'It is kept for the job as a whole.'}
        </Notice>
      </Card>
    );
  }
  const [least, median, most] = [spread.least, spread.median, spread.most].map((value) => readableValue(value, unit));
  const largest = Math.max(Math.abs(Number(spread.most)), Math.abs(Number(spread.least)));
  return (
    <Card title="In each task" aside={tasks.total > 2 && `Least ${least}, median ${median}, most ${most}`}>
      <table class="by-task">
        <tbody>
          {tasks.items.map((task) => (
            <tr key={task.attempt}>
              <th scope="row">
                <a href={attemptAddress(run.id, task.attempt)}>{taskText(task)}</a>
              </th>
              <td class="wide">
                <Bar share={Math.abs(Number(task.value ?? 0)) / largest} />
              </td>
              <td class="number">
                <Value value={task.value} unit={unit} />
                {task.trust !== 'final' && task.trust !== 'provisional' && (
                  <small class="trust warn">not counted</small>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <Pager of={tasks} noun="tasks" />
    </Card>
  );
}

function CounterDetails({ run, group, name }: { run: RunView; group: string; name: string }): JSX.Element {
  useTitle(counterText({ group, name }), nameText(run.name));
  const { page } = useLocation().query;
  const resource = useResource<CounterView>(runApi(run.id, '/counter', { group, name, page }), whileRunning(run));
  // That today's run lacks a counter is a point of its trend.
  if (resource.error?.status === 404) {
    return (
      <>
        <div class="card" role="alert">
          <Notice title={resource.error.message}>{resource.error.view.advice}</Notice>
        </div>
        <TrendCard run={run} counter={{ group, name }} />
      </>
    );
  }
  return (
    <Loaded resource={resource} what="the counter">
      {(counter) => (
        <div class="stack">
          <Summary run={run} counter={counter} />
          {(isUserGroup(group) || counter.samples.length + counter.rejects > 0) && (
            <Samples run={run} counter={counter} />
          )}
          <div class="pair">
            <Rise run={run} counter={counter} />
            <TrendCard run={run} counter={counter} />
          </div>
          <ByTask run={run} counter={counter} />
        </div>
      )}
    </Loaded>
  );
}

export function CounterPage({ run }: { run: RunView }): JSX.Element {
  const { group = '', name = '' } = useLocation().query;
  return <CounterDetails key={JSON.stringify([group, name])} run={run} group={group} name={name} />;
}
