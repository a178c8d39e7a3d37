import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { grouped, plural } from '../../src/base/text/units.js';
import { shareWords } from '../../src/tracker/report/quarantine-shares.js';
import { RUN_STATES } from '../../src/tracker/report/report.js';
import type { RunSummary } from '../../src/tracker/report/summary.js';
import { checksText } from '../../src/tracker/report/summary.js';
import type { Page } from '../../src/tracker/server/api/views.js';
import { Choice, Pager, SearchBox } from '../components/controls.js';
import { Loaded, Notice } from '../components/notice.js';
import { Duration, State, Time, Unknown, Value } from '../components/values.js';
import { compareAddress, JOBS_ADDRESS, rejectsAddress, runAddress, withQuery } from '../lib/addresses.js';
import { nameText, sentenceCase } from '../lib/format.js';
import { addressWith, navigate, useLocation, useTitle } from '../lib/router.js';
import { LIVE_MS, useResource } from '../lib/use-resource.js';
import { PipelineMark } from '../run/pipeline-mark.js';
import { BriefProgress } from '../run/progress.js';
import { StoryMark } from '../run/story.js';
import { TrustNote } from '../run/trust-mark.js';

const NEW_RUNS_MS = 1000;

const refreshMs = ({ items }: Page<RunSummary>): number =>
  items.some(({ state }) => state === 'RUNNING') ? LIVE_MS : NEW_RUNS_MS;

function Quarantined({
  run: { id, recordsRead, recordsRejected, quarantined, steps },
}: {
  run: RunSummary;
}): JSX.Element {
  if (recordsRead === undefined || recordsRejected === undefined) return <Unknown />;
  if (recordsRead === 0) return <span class="zero">–</span>;
  if (recordsRejected === 0) return <span class="zero">0%</span>;
  return (
    <>
      {quarantined.map((share) => {
        const [figure, words] = shareWords(share);
        // A pipeline's later steps have maps too.
        const phase = steps || quarantined.length === 1 ? undefined : share.of === 'values' ? 'reduce' : 'map';
        return (
          <a
            key={share.of}
            class="share"
            href={rejectsAddress(id, { phase })}
            title={`${grouped(share.count)} in quarantine`}
          >
            {figure} <small>{words}</small>
          </a>
        );
      })}
    </>
  );
}

function Checks({ run }: { run: RunSummary }): JSX.Element {
  const { passed, failed } = run.checks;
  return failed > 0 ? (
    <b class="bad">{checksText(run)}</b>
  ) : (
    <span class={passed > 0 ? undefined : 'zero'}>{checksText(run)}</span>
  );
}

interface RowProps {
  run: RunSummary;
  isChosen: boolean;
  toggle(run: RunSummary): void;
}

function RunRow({ run, isChosen, toggle }: RowProps): JSX.Element {
  return (
    <tr>
      <td class="choose">
        <input
          type="checkbox"
          aria-label={`Compare ${nameText(run.id)}`}
          checked={isChosen}
          onChange={() => toggle(run)}
        />
      </td>
      <th scope="row">
        <a class="name" href={runAddress(run.id)}>
          {nameText(run.name, 120)}
        </a>{' '}
        <PipelineMark run={run} />
        <code>{nameText(run.id)}</code>
      </th>
      <td data-label="State">
        <State state={run.state} />
        {run.state === 'RUNNING' && <BriefProgress run={run} />}
        <StoryMark run={run} />
      </td>
      <td data-label="Started">
        <Time at={run.startedAt} />
      </td>
      <td data-label="Duration" class="number">
        <Duration of={run} />
      </td>
      <td data-label="Records read" class="number">
        <Value value={run.recordsRead} />
        <TrustNote of={run} />
      </td>
      <td data-label="Quarantined" class="number">
        <Quarantined run={run} />
      </td>
      <td data-label="Checks">
        <Checks run={run} />
        {run.findings > 0 && <span class="findings">{plural(run.findings, 'finding')}</span>}
      </td>
    </tr>
  );
}

function Filters(): JSX.Element {
  const { name } = useLocation().query;
  const states = RUN_STATES.map((state): [string, string] => [state, sentenceCase(state)]);
  return (
    <div class="toolbar">
      <SearchBox label="Search by name or id" />
      <Choice label="State" parameter="state" options={[['', 'Any state'], ...states]} />
      <Choice
        label="Checks"
        parameter="checks"
        options={[
          ['', 'Any checks'],
          ['failed', 'Checks failed'],
          ['passed', 'Checks passed'],
        ]}
      />
      <Choice
        label="Started"
        parameter="days"
        options={[
          ['', 'Any time'],
          ['1', 'Last 24 hours'],
          ['7', 'Last 7 days'],
          ['30', 'Last 30 days'],
        ]}
      />
      {name !== undefined && (
        <a class="button" href={addressWith({ name: undefined })} title="Show the runs of all jobs">
          Only {nameText(name, 30)} ×
        </a>
      )}
    </div>
  );
}

function NoRuns({ isFiltered }: { isFiltered: boolean }): JSX.Element {
  return isFiltered ? (
    <Notice title="No run matches">
      Try a shorter search, or <a href={JOBS_ADDRESS}>clear the filters</a>.
    </Notice>
  ) : (
    <Notice title="No runs yet">
      Start one with <code>maptally run job.ts input -o out</code>, or bring one over from Hadoop with{' '}
      <code>maptally import</code>. It will appear here by itself.
    </Notice>
  );
}

export function JobsPage(): JSX.Element {
  useTitle('Jobs');
  const { search, state, checks, days, name, page } = useLocation().query;
  const filter = { search, state, checks, days, name };
  const runs = useResource(withQuery('/api/runs', { ...filter, page }), refreshMs);
  const [chosen, setChosen] = useState<RunSummary[]>([]);
  const isChosen = ({ id }: RunSummary): boolean => chosen.some((run) => run.id === id);
  const toggle = (run: RunSummary): void =>
    setChosen(isChosen(run) ? chosen.filter(({ id }) => id !== run.id) : [...chosen.slice(-1), run]);
  const [before, after] = chosen.toSorted((a, b) => (a.startedAt ?? 0) - (b.startedAt ?? 0));
  return (
    <div class="stack">
      <div class="page-title">
        <h1>Jobs {runs.data && <span class="muted">{plural(runs.data.total, 'run')}</span>}</h1>
        <button
          type="button"
          class={`${after ? 'solid' : ''} ${before ? 'floating' : ''}`}
          disabled={!after}
          onClick={() => navigate(compareAddress(before!.id, after!.id))}
        >
          {['Tick two runs to compare', 'Tick one more to compare', 'Compare the two runs'][chosen.length]}
        </button>
      </div>
      <section class="card" aria-label="Runs">
        <Filters />
        <Loaded resource={runs} what="the runs">
          {(found) =>
            found.total === 0 ? (
              <NoRuns isFiltered={Object.values(filter).some(Boolean)} />
            ) : (
              <>
                <table class="runs">
                  <thead>
                    <tr>
                      <td />
                      <th scope="col">Job</th>
                      <th scope="col">State</th>
                      <th scope="col">Started</th>
                      {['Duration', 'Records read', 'Quarantined'].map((column) => (
                        <th key={column} scope="col" class="number">
                          {column}
                        </th>
                      ))}
                      <th scope="col">Checks</th>
                    </tr>
                  </thead>
                  <tbody>
                    {found.items.map((run) => (
                      <RunRow key={run.id} run={run} isChosen={isChosen(run)} toggle={toggle} />
                    ))}
                  </tbody>
                </table>
                <Pager of={found} noun="runs" />
              </>
            )
          }
        </Loaded>
      </section>
    </div>
  );
}
