import type { ComponentChildren, JSX } from 'preact';
import type { CounterName } from '../../src/base/counters/counter-name.js';
import { grouped } from '../../src/base/text/units.js';
import type { Trend, TrendPoint } from '../../src/tracker/history/across-runs.js';
import { type FigureName, figureText, type Grain, isOfDates } from '../../src/tracker/report/figures.js';
import { trustWord } from '../../src/tracker/report/trust.js';
import type { RunView } from '../../src/tracker/server/api/views.js';
import { Card } from '../components/card.js';
import type { Column } from '../components/charts.js';
import { ColumnChart } from '../components/charts.js';
import { Loaded, Notice } from '../components/notice.js';
import { toneOf } from '../components/values.js';
import { counterAddress, figureAddress, runApi } from '../lib/addresses.js';
import { timeText, unitOf } from '../lib/format.js';
import { setQuery, useLocation } from '../lib/router.js';
import { useResource, whileRunning } from '../lib/use-resource.js';

const REFRESH_MS = 1000;

/** As many as leave each column wide enough for a finger. */
const runsThatFit = (): number => (innerWidth < 500 ? 8 : innerWidth < 1100 ? 15 : 30);

interface TrendProps {
  run: RunView;
  counter: CounterName;
  /** Given if `counter` names a distribution or a distinct count. */
  figure?: FigureName;
  grain?: Grain | undefined;
  aside?: ComponentChildren;
}

/** A counter or a figure in the runs of one name, before and after this one. */
export function TrendCard({ run, counter, figure, grain, aside }: TrendProps): JSX.Element {
  const { group, name } = counter;
  const { skip, page } = useLocation().query;
  const size = runsThatFit();
  const trend = useResource<Trend>(
    runApi(run.id, '/trend', { group, name, figure, size, skip }),
    whileRunning(run) && REFRESH_MS,
  );
  const columnOf = ({
    run: { id, state, trust, startedAt, finishedAt, checks },
    total,
    isEstimate = false,
    masked,
  }: TrendPoint): Column => ({
    value: total,
    text: masked
      ? 'Masked'
      : figure && total !== undefined
        ? figureText({ figure, value: total, isEstimate, grain })
        : undefined,
    when: timeText(startedAt ?? finishedAt),
    note:
      state === 'UNKNOWN' ? 'imported' : `${state.toLowerCase()}${trust === 'final' ? '' : `, ${trustWord(trust)}`}`,
    tone: checks.failed > 0 ? 'bad' : toneOf(state),
    isPartial: trust !== 'final' && state !== 'UNKNOWN',
    isCurrent: id === run.id,
    address: figure ? figureAddress(id, counter, figure) : counterAddress(id, counter),
  });
  return (
    <Card title="Over the runs" aside={aside}>
      <Loaded resource={trend} what="the other runs">
        {({ points, earlier, later }) =>
          earlier + later === 0 && points.every(({ masked }) => masked) ? (
            <Notice title="Masked">
              The job's mask keeps this figure out of the history.{' '}
              <a href={figureAddress(run.id, counter, 'count')}>See the count</a>
            </Notice>
          ) : points.length > 1 ? (
            <>
              <ColumnChart columns={points.map(columnOf)} unit={unitOf(counter)} ofDates={isOfDates(grain)} />
              {earlier + later > 0 && (
                <nav class="pager" aria-label="Other runs">
                  <button type="button" disabled={earlier === 0} onClick={() => setQuery({ page, skip: later + size })}>
                    {grouped(earlier)} earlier
                  </button>
                  <button
                    type="button"
                    disabled={later === 0}
                    onClick={() => setQuery({ page, skip: Math.max(0, later - size) })}
                  >
                    {grouped(later)} later
                  </button>
                </nav>
              )}
            </>
          ) : (
            <Notice title="No other runs">Run the job again under this name to see a trend.</Notice>
          )
        }
      </Loaded>
    </Card>
  );
}
