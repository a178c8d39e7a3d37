import type { JSX } from 'preact';
import { printable } from '../../src/base/text/printable.js';
import { grouped } from '../../src/base/text/units.js';
import { runOfAttempt } from '../../src/tracker/report/story.js';
import { isImported } from '../../src/tracker/report/trust.js';
import {
  ATTEMPT_KINDS,
  type AttemptRow,
  type RunView,
  type TaskRow,
  type TasksView,
} from '../../src/tracker/server/api/views.js';
import { Card } from '../components/card.js';
import { roundStep } from '../components/charts.js';
import { Choice, Pager, PhaseChoice } from '../components/controls.js';
import { Loaded, Notice } from '../components/notice.js';
import { Duration, progressText, State, toneOf, Value } from '../components/values.js';
import { attemptAddress, runAddress, runApi } from '../lib/addresses.js';
import { cssShare, durationText, nameText, taskText } from '../lib/format.js';
import { addressWith, useLocation, useTitle } from '../lib/router.js';
import { useResource, whileRunning } from '../lib/use-resource.js';
import { attemptNumber, noteOn } from '../run/attempt-notes.js';
import { TrustMark, TrustNote } from '../run/trust-mark.js';

type Span = TasksView['span'];

const MINUTE_MS = 60_000;

/** Round times from the start of the run, with their places on the axis. */
function ticksOf(span: Span): { text: string; left: string }[] {
  const length = span ? span.to - span.from : 0;
  const [unit, unitMs] = length > 5 * MINUTE_MS ? ['min', MINUTE_MS] : length > 3000 ? ['s', 1000] : ['ms', 1];
  const step = roundStep(length / unitMs, 6);
  // A label at the very end would not fit.
  return Array.from({ length: Math.ceil((0.9 * length) / unitMs / step) }, (_, index) => ({
    text: `${grouped(index * step)} ${unit}`,
    left: cssShare((index * step * unitMs) / length),
  }));
}

function Track({ attempt, span }: { attempt: AttemptRow; span: Span }): JSX.Element | null {
  const { state, startedAt, finishedAt, speculative } = attempt;
  if (!span || startedAt === undefined) return null;
  const end = state === 'RUNNING' ? span.to : (finishedAt ?? startedAt);
  const length = span.to - span.from;
  return (
    <span
      class={`span ${toneOf(state)}${speculative ? ' speculative' : ''}`}
      style={{ left: cssShare((startedAt - span.from) / length), width: cssShare((end - startedAt) / length) }}
      title={`Started after ${durationText(startedAt - span.from)}`}
    />
  );
}

function TaskRows({ task, span, runId }: { task: TaskRow; span: Span; runId: string }): JSX.Element {
  if (task.attempts.length === 0) {
    return (
      <tr>
        <th scope="row">{taskText(task)}</th>
        <td colSpan={4} class="muted">
          {task.state === 'PENDING' ? 'Not started yet' : 'Never started'}
        </td>
      </tr>
    );
  }
  return (
    <>
      {task.attempts.map((attempt) => (
        <tr key={attempt.id}>
          <th scope="row">
            <a href={attemptAddress(runId, attempt.id)}>
              {taskText(task)}
              {task.attempts.length > 1 && `, attempt ${nameText(attemptNumber(attempt.id))}`}
            </a>
          </th>
          <td class="attempt-state">
            <State state={attempt.reused ? 'REUSED' : attempt.state} />{' '}
            {attempt.state === 'RUNNING' && progressText(attempt.progress)}{' '}
            {attempt.speculative && <span class="chip neutral">Speculative</span>}
          </td>
          <td class="wide">
            {attempt.doneBy ? (
              <a href={attemptAddress(runOfAttempt(attempt.doneBy), attempt.doneBy)}>
                See the attempt that did the work
              </a>
            ) : (
              <div class="track">{!attempt.reused && <Track attempt={attempt} span={span} />}</div>
            )}
            {noteOn(attempt) && <p class="note">{printable(noteOn(attempt))}</p>}
          </td>
          <td class="number" data-label="Duration">
            {attempt.reused ? <span class="zero">–</span> : <Duration of={attempt} />}
          </td>
          <td class="number" data-label="Records in">
            <Value value={attempt.recordsIn} />
            {attempt.trust === 'last-reported' && <TrustNote of={attempt} />}
          </td>
        </tr>
      ))}
    </>
  );
}

function Timeline({ view: { tasks, span }, run }: { view: TasksView; run: RunView }): JSX.Element {
  const runId = run.id;
  const { phase, having } = useLocation().query;
  if (!tasks && !isImported(run)) return <Notice title="This run has no tasks of its own" />;
  if (!tasks) {
    return <Notice title="The source of this run does not list its tasks">Import its .jhist file to see them.</Notice>;
  }
  if (tasks.total === 0) {
    return (
      <Notice title={phase || having ? 'No task matches' : 'This run has no tasks'}>
        {(phase || having) && <a href={runAddress(runId, '/tasks')}>Show all tasks</a>}
      </Notice>
    );
  }
  return (
    <>
      <table class="timeline">
        <thead>
          <tr>
            <th scope="col">Task</th>
            <th scope="col">State</th>
            <th scope="col" class="wide" aria-label="Time since the start of the run">
              <div class="axis">
                {ticksOf(span).map(({ text, left }) => (
                  <span key={text} style={{ left }}>
                    {text}
                  </span>
                ))}
              </div>
            </th>
            <th scope="col" class="number">
              Duration
            </th>
            <th scope="col" class="number">
              Records in
            </th>
          </tr>
        </thead>
        <tbody>
          {tasks.items.map((task) => (
            <TaskRows key={task.id} task={task} span={span} runId={runId} />
          ))}
        </tbody>
      </table>
      <Pager of={tasks} noun="tasks" />
    </>
  );
}

/** The key to the colours, which also counts the attempts and leads to them. */
function AttemptKey({ attempts }: Pick<TasksView, 'attempts'>): JSX.Element {
  return (
    <>
      {Object.entries(attempts).map(
        ([kind, count]) =>
          count > 0 && (
            <a key={kind} class="key" href={addressWith({ having: kind })}>
              <i class={`swatch span ${kind === 'speculative' ? 'neutral speculative' : toneOf(kind)}`} />
              {grouped(count)} {kind.toLowerCase()}
            </a>
          ),
      )}
    </>
  );
}

export function TasksPage({ run }: { run: RunView }): JSX.Element {
  useTitle('Tasks', nameText(run.name));
  const { phase, having, sort, page } = useLocation().query;
  const view = useResource<TasksView>(runApi(run.id, '/tasks', { phase, having, sort, page }), whileRunning(run));
  const kinds = ATTEMPT_KINDS.map((kind): [string, string] => [
    kind,
    `With ${kind === 'UNCONFIRMED' ? 'an' : 'a'} ${kind.toLowerCase()} attempt`,
  ]);
  return (
    <Card
      title="Attempts"
      mark={<TrustMark of={run} />}
      aside={view.data && <AttemptKey attempts={view.data.attempts} />}
    >
      {run.tasks && (
        <div class="toolbar">
          <PhaseChoice />
          <Choice label="Attempts" parameter="having" options={[['', 'All tasks'], ...kinds]} />
          <Choice
            label="Order"
            parameter="sort"
            options={[
              ['', 'Task order'],
              ['slowest', 'Slowest first'],
              ['records', 'Most records first'],
            ]}
          />
        </div>
      )}
      <Loaded resource={view} what="the tasks">
        {(data) => <Timeline view={data} run={run} />}
      </Loaded>
    </Card>
  );
}
