import type { JSX } from 'preact';
import type { CounterName } from '../../src/base/counters/counter-name.js';
import { grouped, plural } from '../../src/base/text/units.js';
import type { RejectFilter } from '../../src/tracker/report/reject-filter.js';
import { rejectsCommand } from '../../src/tracker/report/reject-filter.js';
import { isImported } from '../../src/tracker/report/trust.js';
import type { RejectCause, RunView } from '../../src/tracker/server/api/views.js';
import { Card } from '../components/card.js';
import { Field, Pager, PhaseChoice } from '../components/controls.js';
import { Loaded, Notice } from '../components/notice.js';
import { Reject } from '../components/records.js';
import { rejectsAddress, runAddress, runApi } from '../lib/addresses.js';
import { counterText, nameText } from '../lib/format.js';
import { setQuery, useLocation, useTitle } from '../lib/router.js';
import { useResource } from '../lib/use-resource.js';
import { useRejects } from '../run/first-rejects.js';
import { TrustMark } from '../run/trust-mark.js';

function useFilter(): RejectFilter {
  const { group, name, phase, file, line, search } = useLocation().query;
  return {
    counter: group === undefined || name === undefined ? undefined : { group, name },
    phase: phase === 'map' || phase === 'reduce' ? phase : undefined,
    file,
    line: line === undefined ? undefined : Number(line),
    search,
  };
}

function CauseChoice({ run, chosen }: { run: RunView; chosen: CounterName | undefined }): JSX.Element {
  const causes = useResource<RejectCause[]>(runApi(run.id, '/causes', { of: run.rejects?.records })).data ?? [];
  const options: [CounterName | undefined, string][] = [
    [undefined, 'All causes'],
    ...causes.map(({ counter, records }): [CounterName, string] => [
      counter,
      `${counterText(counter, 40)} (${grouped(records)})`,
    ]),
  ];
  const isChosen = ([counter]: (typeof options)[number]): boolean =>
    counter?.group.toWellFormed() === chosen?.group && counter?.name.toWellFormed() === chosen?.name;
  // A counter of the ledger stands for several causes.
  if (!options.some(isChosen)) options.push([chosen, counterText(chosen!, 40)]);
  const choose = (index: number): void =>
    setQuery({ group: options[index]![0]?.group, name: options[index]![0]?.name });
  return (
    <select
      aria-label="Cause"
      value={options.findIndex(isChosen)}
      onChange={(event) => choose(event.currentTarget.selectedIndex)}
    >
      {options.map(([, text], index) => (
        <option key={index} value={index}>
          {text}
        </option>
      ))}
    </select>
  );
}

function Rejects({ run }: { run: RunView }): JSX.Element {
  const filter = useFilter();
  const { page } = useLocation().query;
  const rejects = useRejects(run, filter, page);
  return (
    <>
      {run.state === 'RUNNING' && <p class="muted">A task's rejects appear here when it ends.</p>}
      {!run.judged && run.error?.attempt && (
        <p class="muted">
          The rejects of the attempt that ended the job are kept too, though the totals leave them out.
        </p>
      )}
      <div class="toolbar">
        <Field label="Words in a record or a reason" parameter="search" />
        <Field label="File or input" parameter="file" />
        <Field label="Line" parameter="line" type="number" />
        <CauseChoice run={run} chosen={filter.counter} />
        {run.tasks?.reduce.total !== 0 && <PhaseChoice />}
      </div>
      <Loaded resource={rejects} what="the rejects">
        {(found) =>
          found.total === 0 ? (
            <Notice title="No reject matches">
              {run.masked && 'A search does not see what the mask hides. '}
              <a href={rejectsAddress(run.id)}>Show all rejects</a>
            </Notice>
          ) : (
            <>
              {found.total > found.pageSize ? (
                <Pager of={found} noun="rejects" />
              ) : (
                <p class="pager">{plural(found.total, 'reject')}</p>
              )}
              {found.items.map((reject, index) => (
                <Reject key={index} reject={reject} runId={run.id} />
              ))}
              <Pager of={found} noun="rejects" />
              <p class="muted">
                To print these: <code class="command">{rejectsCommand(run.id, filter)}</code>
              </p>
              {found.rawCommands.length > 0 && (
                <p class="muted">
                  To mend those that a map has read from the input, print them under their header:{' '}
                  {found.rawCommands.map((command) => (
                    <span key={command}>
                      <code class="command">{command}</code>{' '}
                    </span>
                  ))}
                  {run.input?.files !== 1 && 'If the headers of the files differ, choose a file first.'}
                </p>
              )}
            </>
          )
        }
      </Loaded>
    </>
  );
}

const MOST_EARLIER_RUNS = 30;

/** An update counts the rejects of all files, and holds only those that no run has shown. */
function EarlierRejects({ run: { rejectedEarlier = [] } }: { run: RunView }): JSX.Element {
  return (
    <Notice title="Earlier runs have rejects that this one counts">
      Each record is kept by the first run that rejected it.{' '}
      {rejectedEarlier.slice(0, MOST_EARLIER_RUNS).map(({ run, records }) => (
        <span key={run}>
          <a href={runAddress(run, '/rejects')}>{run}</a> has {grouped(records)}.{' '}
        </span>
      ))}
    </Notice>
  );
}

function NoRejects({ run }: { run: RunView }): JSX.Element {
  if (isImported(run)) return <Notice title="No rejects">Hadoop keeps none, so an imported run has none.</Notice>;
  if (run.state === 'RUNNING') return <Notice title="No rejects yet">A task's rejects appear when it ends.</Notice>;
  return (
    <Notice title="No rejects">
      A record is kept here when the job calls <code>ctx.reject</code>, or when <code>skip</code> passes over it.{' '}
      {run.trust === 'incomplete' && 'Those of an attempt that was stopped are not kept.'}
    </Notice>
  );
}

export function RejectsPage({ run }: { run: RunView }): JSX.Element {
  useTitle('Rejects', nameText(run.name));
  const hasEarlier = Boolean(run.rejectedEarlier?.length || run.rejectedBefore);
  return (
    <Card title="Rejected and skipped records" mark={<TrustMark of={run} />}>
      {hasEarlier && <EarlierRejects run={run} />}
      {run.rejects ? <Rejects run={run} /> : !hasEarlier && <NoRejects run={run} />}
    </Card>
  );
}
