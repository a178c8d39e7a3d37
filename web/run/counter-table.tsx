import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { describeBuiltIn, GROUP } from '../../src/base/counters/built-in.js';
import { grouped, plural } from '../../src/base/text/units.js';
import type {
  AttemptView,
  CounterGroupView,
  CounterRow,
  CountersView,
  RunView,
} from '../../src/tracker/server/api/views.js';
import { Card } from '../components/card.js';
import { ActionButton, Choice, Pager, SearchBox, Toggle } from '../components/controls.js';
import { Loaded, Notice } from '../components/notice.js';
import { WithCode } from '../components/records.js';
import { Value } from '../components/values.js';
import { counterAddress, rejectsAddress, runApi } from '../lib/addresses.js';
import { nameText, sentenceCase } from '../lib/format.js';
import { download } from '../lib/request.js';
import { addressWith, useLocation } from '../lib/router.js';
import { useResource, whileRunning } from '../lib/use-resource.js';
import { TrustMark } from './trust-mark.js';

interface TableOptions {
  runId: string;
  /** An attempt belongs to one phase, so it has one column. */
  hasPhases: boolean;
  exact: boolean;
  /** Whether a single group was asked for. */
  isAlone: boolean;
}

function Row({ group, row, options }: { group: string; row: CounterRow; options: TableOptions }): JSX.Element {
  const { name, shown, samples, rejects } = row;
  const described = describeBuiltIn(group, name);
  const format = { unit: described?.unit ?? 'count', exact: options.exact };
  return (
    <tr>
      <th scope="row">
        <a class="name" href={counterAddress(options.runId, { group, name })} title={(described || shown) && name}>
          {nameText(described?.displayName.trim() ?? shown ?? name)}
        </a>{' '}
        {described && (
          <span class="meaning">
            <WithCode text={described.meaning} />
          </span>
        )}
        {samples > 0 && <span class="meaning">{plural(samples, 'sample record')}</span>}{' '}
        {rejects && (
          <a class="to-rejects" href={rejectsAddress(options.runId, { counter: { group, name } })}>
            {plural(rejects, 'reject')}
          </a>
        )}
      </th>
      {options.hasPhases &&
        (['map', 'reduce'] as const).map((phase) => (
          <td key={phase} class="number phase" data-label={sentenceCase(phase)}>
            {/* Job counters belong to no phase. */}
            {group !== GROUP.job && <Value value={row[phase]} {...format} />}
          </td>
        ))}
      <td class="number total">
        <Value value={row.total} {...format} />
      </td>
    </tr>
  );
}

function Group({
  view: { group, shown, rows },
  options,
}: {
  view: CounterGroupView;
  options: TableOptions;
}): JSX.Element {
  const columns = options.hasPhases ? 4 : 2;
  return (
    <tbody>
      <tr class="group">
        <th scope="rowgroup" colSpan={columns}>
          {nameText(shown)}
          {options.isAlone && <a href={addressWith({ group: undefined })}>Show all groups</a>}
        </th>
      </tr>
      {rows.items.map((row) => (
        <Row key={row.name} group={group} row={row} options={options} />
      ))}
      {!options.isAlone && rows.total > rows.items.length && (
        <tr>
          <td colSpan={columns}>
            <a href={addressWith({ group })}>Show all {grouped(rows.total)} counters of this group</a>
          </td>
        </tr>
      )}
    </tbody>
  );
}

function Table({ view: { own, builtIn }, options }: { view: CountersView; options: TableOptions }): JSX.Element {
  const groups = [...own.items, ...builtIn];
  const { search, group } = useLocation().query;
  if (groups.length === 0) {
    return search === undefined && group === undefined ? (
      <Notice title="No counters">None has been reported.</Notice>
    ) : (
      <Notice title="No counter matches">
        Try fewer words, or <a href={addressWith({ search: undefined, group: undefined })}>show all counters</a>.
      </Notice>
    );
  }
  return (
    <>
      <table class="counters">
        <thead>
          <tr>
            <th scope="col">Counter</th>
            {(options.hasPhases ? ['Map', 'Reduce', 'Total'] : ['Value']).map((column) => (
              <th key={column} scope="col" class="number">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        {own.items.map((each) => (
          <Group key={each.group} view={each} options={options} />
        ))}
        {own.total > own.pageSize && (
          <tbody>
            <tr>
              <td colSpan={4} class="whole">
                <Pager of={own} noun="groups of the job's own" />
              </td>
            </tr>
          </tbody>
        )}
        {builtIn.map((each) => (
          <Group key={each.group} view={each} options={options} />
        ))}
      </table>
      {options.isAlone && <Pager of={groups[0]!.rows} noun="counters" />}
    </>
  );
}

/** The counters of a run, the job's own first, or those of one of its attempts. */
export function CounterTable({ run, of }: { run: RunView; of?: AttemptView }): JSX.Element {
  const attempt = of?.attempt.id;
  const { search, group, sort, page, exact } = useLocation().query;
  const address = runApi(run.id, '/counters', { attempt, search, group, sort, page });
  const counters = useResource<CountersView>(address, whileRunning(run));
  const options = { runId: run.id, hasPhases: !attempt, exact: exact !== undefined, isAlone: group !== undefined };
  // A link from above has asked for the group.
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (group !== undefined) top.current?.closest('section')?.scrollIntoView();
  }, [group]);
  const exports = ['csv', 'json'].map((type) => (
    <ActionButton key={type} action={() => download(runApi(run.id, `/counters.${type}`))}>
      Export {type.toUpperCase()}
    </ActionButton>
  ));
  return (
    <Card title="Counters" mark={<TrustMark of={of ?? run} />} aside={!attempt && exports}>
      <div class="toolbar" ref={top}>
        <SearchBox label="Search counters" />
        <Choice
          label="Order of the counters"
          parameter="sort"
          options={[
            ['', 'Usual order'],
            ['total', 'Largest first'],
          ]}
        />
        <Toggle label="Exact sizes and times" parameter="exact" />
      </div>
      <Loaded resource={counters} what="the counters">
        {(view) => <Table view={view} options={options} />}
      </Loaded>
    </Card>
  );
}
