import type { JSX } from 'preact';
import type { CounterName } from '../../src/base/counters/counter-name.js';
import type { RejectFilter } from '../../src/tracker/report/reject-filter.js';
import type { RejectsView, RunView } from '../../src/tracker/server/api/views.js';
import { Loaded } from '../components/notice.js';
import { Reject } from '../components/records.js';
import { rejectsQuery, runApi } from '../lib/addresses.js';
import type { Resource } from '../lib/use-resource.js';
import { useResource } from '../lib/use-resource.js';

/** Each page is read from disk, so it is loaded again only when the run has come to have more rejects. */
export const useRejects = (run: RunView, filter: RejectFilter, page?: string): Resource<RejectsView> =>
  useResource(runApi(run.id, '/rejects', { ...rejectsQuery(filter), page, of: run.rejects?.records }));

/** Stands in for samples, which a built-in counter does not have. */
export function FirstRejects({
  run,
  counter,
  count,
}: {
  run: RunView;
  counter: CounterName;
  count: number;
}): JSX.Element {
  const { group, name } = counter;
  return (
    <Loaded resource={useRejects(run, { counter: { group, name } })} what="the records">
      {({ items }) =>
        items.slice(0, count).map((reject, index) => <Reject key={index} reject={reject} runId={run.id} />)
      }
    </Loaded>
  );
}
