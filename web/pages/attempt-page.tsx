import type { JSX } from 'preact';
import { printable } from '../../src/base/text/printable.js';
import { grouped, plural } from '../../src/base/text/units.js';
import { explanationOf } from '../../src/tracker/report/attempt-notes.js';
import { isUnderWay, type SplitPiece } from '../../src/tracker/report/report.js';
import { runOfAttempt } from '../../src/tracker/report/story.js';
import type { AttemptView, RunView } from '../../src/tracker/server/api/views.js';
import { Card, Facts } from '../components/card.js';
import { GrowingText } from '../components/growing-text.js';
import { Loaded } from '../components/notice.js';
import { FailureDetails } from '../components/records.js';
import { Duration, Path, progressText, State, Time } from '../components/values.js';
import { attemptAddress, attemptPath, runApi } from '../lib/addresses.js';
import { linesText, nameText, taskText } from '../lib/format.js';
import { serverNow } from '../lib/request.js';
import { useLocation, useTitle } from '../lib/router.js';
import { useResource, whileRunning } from '../lib/use-resource.js';
import { attemptNumber } from '../run/attempt-notes.js';
import { CounterTable } from '../run/counter-table.js';
import { TrustMark } from '../run/trust-mark.js';

function Piece({ piece: { file, start, end } }: { piece: SplitPiece }): JSX.Element {
  return (
    <>
      <Path path={file} />, bytes {grouped(start)} to {grouped(end)}
    </>
  );
}

function Files({ pieces }: { pieces: SplitPiece[] }): JSX.Element {
  return (
    <Card title="Input files" aside={plural(pieces.length, 'file')}>
      <ol class="files">
        {pieces.map((piece) => (
          <li key={piece.file}>
            <Piece piece={piece} />
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Summary({ view, runId }: { view: AttemptView; runId: string }): JSX.Element {
  const { attempt, first, task, caveat } = view;
  const { id, state, speculative, reused, progress, hotKey } = attempt;
  const worker = reused ? first : attempt;
  const { host, status } = worker ?? {};
  const explanation = explanationOf(attempt, serverNow());
  const others = task.attempts
    .filter((other) => other.id !== id)
    .map((other) => (
      <a key={other.id} href={attemptAddress(runId, other.id)}>
        Attempt {nameText(attemptNumber(other.id))} ({other.state.toLowerCase()})
      </a>
    ));
  return (
    <Card
      title={`${taskText(task)}, attempt ${nameText(attemptNumber(id))}`}
      mark={
        <>
          <TrustMark of={view} />
          {speculative && <span class="chip neutral">Speculative</span>}
        </>
      }
      aside={others}
    >
      <Facts
        facts={{
          State: <State state={reused ? 'REUSED' : state} />,
          Progress: state === 'RUNNING' && progressText(progress),
          Started: worker && <Time at={worker.startedAt} />,
          Duration: worker && <Duration of={worker} />,
          Host: host && nameText(host),
          'Named input': task.input && <code>{nameText(task.input)}</code>,
          Input:
            task.split?.[0] &&
            (task.split.length > 1 ? plural(task.split.length, 'file') : <Piece piece={task.split[0]} />),
          'Largest key': hotKey && `${nameText(hotKey.key)}, with ${plural(hotKey.records, 'value')}`,
          Status: status && printable(status),
          Id: <code>{nameText(id)}</code>,
        }}
      />
      {first && (
        <p class="muted">
          This task did not run again. Its times and its log are those of{' '}
          <a href={attemptAddress(runOfAttempt(first.id), first.id)}>the attempt that did the work</a>.
        </p>
      )}
      {(explanation || state === 'FAILED' || state === 'KILLED') && (
        <p class="muted">
          {explanation} {!isUnderWay(attempt) && caveat}
        </p>
      )}
    </Card>
  );
}

function Log({ text, run }: { text: string | undefined; run: RunView }): JSX.Element {
  if (!text) {
    return (
      <p class="muted">
        {run.job ? 'It has logged nothing. What goes to console.log or stderr appears here.' : 'Logs are not imported.'}
      </p>
    );
  }
  return <GrowingText text={linesText(text)} />;
}

export function AttemptPage({ run }: { run: RunView }): JSX.Element {
  const id = useLocation().segments[3] ?? '';
  useTitle(nameText(id), nameText(run.name));
  return (
    <Loaded resource={useResource<AttemptView>(runApi(run.id, attemptPath(id)), whileRunning(run))} what="the attempt">
      {(view) => (
        <div class="stack">
          <Summary view={view} runId={run.id} />
          {view.attempt.error && (
            <Card title="Error">
              <FailureDetails failure={view.attempt.error} />
            </Card>
          )}
          <Card title="Log">
            {view.attempt.reused && !view.first ? (
              <p class="muted">An earlier run did this work, and the history does not have that attempt.</p>
            ) : (
              <Log text={(view.first ?? view.attempt).log} run={run} />
            )}
          </Card>
          {view.task.split?.[1] && <Files pieces={view.task.split} />}
          {view.attempt.countersLeftOut && (
            <p class="muted">
              This attempt had {plural(view.attempt.countersLeftOut, 'more counter')}, which only the job's totals keep.
            </p>
          )}
          <CounterTable run={run} of={view} />
        </div>
      )}
    </Loaded>
  );
}
