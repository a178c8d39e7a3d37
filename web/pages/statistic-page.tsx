import type { JSX } from 'preact';
import { percent } from '../../src/base/text/units.js';
import { FIGURES, figuresFor, grainOf } from '../../src/tracker/report/figures.js';
import type { StatisticView } from '../../src/tracker/server/api/statistic-views.js';
import type { RunView } from '../../src/tracker/server/api/views.js';
import { Card } from '../components/card.js';
import { Choice } from '../components/controls.js';
import { Loaded } from '../components/notice.js';
import { RecordAt } from '../components/records.js';
import { runApi } from '../lib/addresses.js';
import { counterText } from '../lib/format.js';
import { useLocation, useTitle } from '../lib/router.js';
import { useResource, whileRunning } from '../lib/use-resource.js';
import { STATISTICS_TITLE, Statistic, StatisticsCard } from '../run/statistics.js';
import { TrendCard } from '../run/trend.js';
import { TrustMark } from '../run/trust-mark.js';
import { CheckItem } from '../run/verdict.js';

const USUAL_FIGURE = 'p50';

function precisionOf({ kind, figures }: StatisticView): string | undefined {
  if (kind === 'distinct') return figures.exact ? 'Exact' : 'Estimated (~), within about 2%';
  if (figures.error === undefined) return undefined;
  const bound = percent(Math.max(Number(figures.error.toPrecision(1)), 1e-4));
  return figures.error === 0 ? 'Exact' : `Estimates (~) place each number within about ${bound}`;
}

function Extremes({ of }: { of: StatisticView }): JSX.Element | null {
  if (of.kind === 'distinct' || !(of.figures.minAt || of.figures.maxAt)) return null;
  const places = Object.entries({ min: of.figures.minAt, max: of.figures.maxAt });
  return (
    <Card title="Where the extremes came from">
      {places.map(
        ([figure, place]) =>
          place && (
            <RecordAt key={figure} place={place}>
              <span class="chip neutral">{figure}</span>
            </RecordAt>
          ),
      )}
    </Card>
  );
}

/** One distribution or distinct count, and one of its figures over the runs. */
export function StatisticPage({ run }: { run: RunView }): JSX.Element {
  const { group = '', name = '', figure: asked } = useLocation().query;
  const figure = FIGURES.find((each) => each === asked) ?? USUAL_FIGURE;
  const kind = figure === 'distinct' ? 'distinct' : 'distribution';
  const resource = useResource<StatisticView>(runApi(run.id, '/statistic', { kind, group, name }), whileRunning(run));
  useTitle(counterText({ group, name }));
  const grain = grainOf(run, { group, name }, resource.data?.kind === 'distribution' ? resource.data.figures : {});
  const choices = figuresFor(grain).map((each): [string, string] => [each === USUAL_FIGURE ? '' : each, each]);
  const checks = run.checkResults.filter(({ figures }) =>
    figures.some(
      (each) => each.group === group && each.name === name && (each.figure === 'distinct') === (kind === 'distinct'),
    ),
  );
  return (
    <>
      <Loaded resource={resource} what="the figures">
        {(view) => (
          <>
            <Card title={counterText(view)} mark={<TrustMark of={run} />} aside={precisionOf(view)}>
              <div class="statistic">
                <Statistic of={view} run={run} />
              </div>
              <ul class="items">
                {checks.map(({ samples: _, ...result }, index) => (
                  <CheckItem key={index} result={result} run={run} />
                ))}
              </ul>
            </Card>
            <Extremes of={view} />
          </>
        )}
      </Loaded>
      <TrendCard
        run={run}
        counter={{ group, name }}
        figure={figure}
        grain={figure === 'count' ? undefined : grain}
        aside={kind === 'distribution' && <Choice label="Figure" parameter="figure" options={choices} />}
      />
    </>
  );
}

export function StatisticsPage({ run }: { run: RunView }): JSX.Element {
  useTitle(STATISTICS_TITLE);
  return <StatisticsCard run={run} whole />;
}
