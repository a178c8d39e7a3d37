import type { JSX } from 'preact';
import { printable } from '../../src/base/text/printable.js';
import type { RunSummary } from '../../src/tracker/report/summary.js';
import type { ComparisonView, Page, RunView } from '../../src/tracker/server/api/views.js';
import { Card } from '../components/card.js';
import { Choice } from '../components/controls.js';
import { Loaded, Notice } from '../components/notice.js';
import { Duration, InputFolder, State, Time } from '../components/values.js';
import { compareAddress, JOBS_ADDRESS, RUNS_API, runAddress, withQuery } from '../lib/addresses.js';
import { nameText, timeText } from '../lib/format.js';
import { useLocation, useTitle } from '../lib/router.js';
import { useResource, whileRunning } from '../lib/use-resource.js';
import { ChangedSetup, MovedCounters } from '../run/differences.js';
import { LedgerBar } from '../run/ledger.js';
import { PipelineMark } from '../run/pipeline-mark.js';
import { ProfileChanges } from '../run/profile-changes.js';
import { MovedFigures } from '../run/statistics.js';
import { TrustMark } from '../run/trust-mark.js';
import { CheckItem } from '../run/verdict.js';

const refreshMs = ({ before, after }: ComparisonView): number | undefined =>
  whileRunning(before) ?? whileRunning(after);

function Side({ title, run }: { title: string; run: RunView }): JSX.Element {
  return (
    <Card title={title} mark={<TrustMark of={run} />} aside={<State state={run.state} />}>
      <div>
        <a class="name" href={runAddress(run.id)}>
          {nameText(run.name)}
        </a>
        <p class="meta">
          <PipelineMark run={run} />
          <code>{nameText(run.id)}</code>
          {run.startedAt !== undefined && <Time at={run.startedAt} />}
          {run.startedAt !== undefined && <Duration of={run} />}
        </p>
      </div>
      <LedgerBar run={run} />
      {!run.judged && <p>{printable(run.error!.message)}</p>}
      <ul class="items">
        {run.checkResults.map((result, index) => (
          <CheckItem key={index} result={{ ...result, samples: undefined }} run={run} />
        ))}
      </ul>
    </Card>
  );
}

function Comparison({ before, after }: { before: string; after: string }): JSX.Element {
  const { search, page } = useLocation().query;
  return (
    <Loaded
      resource={useResource(withQuery('/api/compare', { before, after, search, page }), refreshMs)}
      what="the two runs"
    >
      {(view) => (
        <InputFolder.Provider value={view.inputFolder}>
          {view.profile && <ProfileChanges view={view} />}
          <div class="pair">
            <Side title="Before" run={view.before} />
            <Side title="After" run={view.after} />
          </div>
          <ChangedSetup view={view} />
          {!view.profile && <MovedFigures view={view} />}
          {!view.profile && <MovedCounters view={view} />}
        </InputFolder.Provider>
      )}
    </Loaded>
  );
}

/** Profiles are named for their paths, which differ at the end. */
const briefName = (name: string): string =>
  nameText(name.length > 40 ? `${name.slice(0, 11)}…${name.slice(-28)}`.toWellFormed() : name);

/** Offers the latest runs, and the one that is chosen. */
function RunChoice({ side, runs }: { side: 'before' | 'after'; runs: RunSummary[] }): JSX.Element {
  const chosen = useLocation().query[side];
  const options = runs.map(({ id, name, startedAt }): [string, string] => [
    id,
    `${briefName(name)}, ${startedAt === undefined ? nameText(id) : timeText(startedAt)}`,
  ]);
  if (chosen && !runs.some(({ id }) => id === chosen)) options.unshift([chosen, nameText(chosen)]);
  return <Choice label={`The run ${side}`} parameter={side} options={[['', `Choose the run ${side}`], ...options]} />;
}

export function ComparePage(): JSX.Element {
  useTitle('Compare');
  const { before, after } = useLocation().query;
  const runs = useResource<Page<RunSummary>>(RUNS_API).data?.items ?? [];
  return (
    <div class="stack">
      <div class="page-title">
        <h1>Compare two runs</h1>
        {before && after && (
          <a class="button" href={compareAddress(after, before)}>
            Swap sides
          </a>
        )}
      </div>
      <div class="pair">
        <RunChoice side="before" runs={runs} />
        <RunChoice side="after" runs={runs} />
      </div>
      {before && after ? (
        <Comparison before={before} after={after} />
      ) : (
        <Notice title="Choose two runs">
          The menus hold the latest. For older ones, tick two in the <a href={JOBS_ADDRESS}>list of jobs</a>.
        </Notice>
      )}
    </div>
  );
}
