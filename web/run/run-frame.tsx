import type { JSX } from 'preact';
import { grouped } from '../../src/base/text/units.js';
import { storyMark } from '../../src/tracker/report/summary.js';
import type { RunView } from '../../src/tracker/server/api/views.js';
import { Loaded } from '../components/notice.js';
import { Duration, InputFolder, State, Time } from '../components/values.js';
import { compareAddress, runAddress, runApi, withQuery } from '../lib/addresses.js';
import { nameText, sentenceCase } from '../lib/format.js';
import { useLocation } from '../lib/router.js';
import { useResource, whileRunning } from '../lib/use-resource.js';
import { KillButton } from './kill-button.js';
import { PipelineMark } from './pipeline-mark.js';

export type RunPage = (props: { run: RunView }) => JSX.Element;

const TABS = { Overview: '', Tasks: '/tasks', Rejects: '/rejects', Setup: '/setup' };
export type Tab = keyof typeof TABS;

export const SOURCES: Record<RunView['source'], string> = {
  local: 'Run locally',
  hadoop: 'Run on Hadoop',
  log: 'Imported from a log',
  table: 'Imported from a table',
  jhist: 'Imported from a .jhist file',
  'history-server': 'Imported from a JobHistory Server',
};

function RunHeader({ run, tab }: { run: RunView; tab: Tab }): JSX.Element {
  const { id, name, state, tasks, rejects, previousId } = run;
  const counts: Partial<Record<Tab, number | undefined>> = {
    Tasks: tasks && tasks.map.total + tasks.reduce.total,
    Rejects: rejects?.records,
  };
  return (
    <header class="run-header">
      <div class="page-title">
        <div>
          <h1>{nameText(name)}</h1>
          <p class="meta">
            <State state={state} />
            <PipelineMark run={run} />
            <code>{nameText(id)}</code>
            {run.startedAt !== undefined && <Time at={run.startedAt} />}
            {run.startedAt !== undefined && <Duration of={run} />}
            <span>{SOURCES[run.source]}</span>
            {run.partOf && <a href={runAddress(run.partOf)}>A step of this pipeline</a>}
            {run.resumes && <a href={runAddress(run.resumes)}>Resumes an earlier run</a>}
            {run.doneBy && <a href={runAddress(run.doneBy)}>Reused from an earlier run</a>}
            {run.resumedAs && <a href={runAddress(run.resumedAs.id)}>{sentenceCase(storyMark(run)!)}</a>}
          </p>
          <Outcome run={run} />
        </div>
        <div class="actions">
          <a class="button" href={withQuery('/', { name })}>
            All its runs
          </a>
          {previousId && (
            <a class="button" href={compareAddress(previousId, id)}>
              Compare with previous
            </a>
          )}
          {!previousId && run.profile && (
            <a class="button" href={compareAddress(undefined, id)}>
              Compare with another
            </a>
          )}
          {state === 'RUNNING' && <KillButton run={run} />}
        </div>
      </div>
      <nav class="tabs" aria-label="Parts of the run">
        {(Object.keys(TABS) as Tab[])
          .filter((each) => each !== 'Tasks' || !run.pipeline)
          .map((each) => (
            <a key={each} href={runAddress(id, TABS[each])} aria-current={each === tab}>
              {each} {counts[each] ? <span class="count">{grouped(counts[each])}</span> : null}
            </a>
          ))}
      </nav>
    </header>
  );
}

/** The verdict says what became of the output. Every other page of the run says it in a line. */
function Outcome({ run: { id, aftermath, resumedAs } }: { run: RunView }): JSX.Element {
  const hasVerdict = useLocation().segments.length === 2;
  return (
    <p class="outcome" role="status">
      {aftermath && !resumedAs && !hasVerdict && (
        <>
          {aftermath.output} <a href={runAddress(id)}>See why, and what to do</a>
        </>
      )}
    </p>
  );
}

/** A run that has ended can still be pruned, or get a new verdict. */
const ENDED_MS = 3000;
const refreshMs = (run: RunView): number => whileRunning(run) ?? ENDED_MS;

/** What all pages of one run share. */
export function RunFrame({ id, page: Page, tab }: { id: string; page: RunPage; tab: Tab }): JSX.Element {
  return (
    <Loaded resource={useResource<RunView>(runApi(id), refreshMs)} what="the run">
      {(run) => (
        // `last` can come to mean another run, and a question about killing one must not pass to the next.
        <div key={run.id} class="stack">
          <RunHeader run={run} tab={tab} />
          <InputFolder.Provider value={run.inputFolder}>
            <Page run={run} />
          </InputFolder.Provider>
        </div>
      )}
    </Loaded>
  );
}
