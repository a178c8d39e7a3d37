import type { JSX } from 'preact';
import { printable } from '../../src/base/text/printable.js';
import { grouped, percent } from '../../src/base/text/units.js';
import {
  type FigureName,
  figuresFor,
  figureText,
  type Grain,
  grainOf,
  isQuantile,
  shareMoved,
} from '../../src/tracker/report/figures.js';
import type { StatisticView } from '../../src/tracker/server/api/statistic-views.js';
import type { ComparisonView, Page, RunView } from '../../src/tracker/server/api/views.js';
import { Card, Facts } from '../components/card.js';
import { Pager, SearchBox } from '../components/controls.js';
import { CommonValues, Histogram } from '../components/histogram.js';
import { Loaded, Notice } from '../components/notice.js';
import { figureAddress, runAddress, runApi } from '../lib/addresses.js';
import { counterText, sentenceCase } from '../lib/format.js';
import { useLocation } from '../lib/router.js';
import { useResource, whileRunning } from '../lib/use-resource.js';
import { ABSENT, MovedHead, NOTABLE_SHARE } from './differences.js';
import { TrustMark } from './trust-mark.js';

type Distribution = Extract<StatisticView, { kind: 'distribution' }>;

const IN_BRIEF: readonly FigureName[] = ['count', 'min', 'p50', 'p99', 'max'];
const VALUES_IN_BRIEF = 5;
const REFRESH_MS = 1000;

export const STATISTICS_TITLE = 'Distributions and distinct counts';

function figureTexts(
  { figures }: Distribution,
  grain: Grain | undefined,
  inBrief: boolean,
): Record<string, string | undefined> {
  const texts = figuresFor(grain)
    .filter((figure) => !inBrief || IN_BRIEF.includes(figure))
    .map((figure) => {
      const value = figures[figure];
      const isEstimate = isQuantile(figure) && figures.error! > 0;
      return [figure, value === undefined ? undefined : figureText({ figure, value, isEstimate, grain })];
    });
  return Object.fromEntries(texts);
}

/** The figures of a distribution or a distinct count, and its picture. */
export function Statistic({
  of,
  run,
  inBrief = false,
}: {
  of: StatisticView;
  run: RunView;
  inBrief?: boolean;
}): JSX.Element {
  if (of.kind === 'distinct') {
    const { count, exact, added } = of.figures;
    return (
      <>
        <Facts facts={{ distinct: `${exact ? '' : '~'}${grouped(count)}`, added: grouped(added) }} />
        <CommonValues of={of.figures} most={inBrief ? VALUES_IN_BRIEF : undefined} />
      </>
    );
  }
  const { masked, count, histogram, min, max } = of.figures;
  const grain = grainOf(run, of, of.figures);
  return (
    <>
      <Facts facts={figureTexts(of, grain, inBrief)} />
      {histogram && <Histogram of={{ histogram, min: min!, max: max!, grain }} all={count} />}
      {masked && count > 0 && <p class="muted">The job's mask hides its other figures.</p>}
    </>
  );
}

/** Only those of the first page, unless it is `whole`. */
export function StatisticsCard({ run, whole = false }: { run: RunView; whole?: boolean }): JSX.Element {
  const { search, page } = useLocation().query;
  const address = runApi(run.id, '/statistics', whole ? { search, page } : {});
  const resource = useResource<Page<StatisticView>>(address, whileRunning(run) && REFRESH_MS);
  const aside = run.state === 'RUNNING' && 'Of the tasks that have succeeded so far';
  return (
    <Card title={STATISTICS_TITLE} mark={<TrustMark of={run} />} aside={aside}>
      {whole && (
        <div class="toolbar">
          <SearchBox label="Search their names" />
        </div>
      )}
      <Loaded resource={resource} what="the figures">
        {(found) => (
          <>
            {found.total === 0 && <Notice title={search ? 'None matches' : 'This run has none'} />}
            <div class="statistics">
              {found.items.map((item) => (
                <article key={JSON.stringify([item.kind, item.group, item.name])}>
                  <h3>
                    <a href={figureAddress(run.id, item, item.kind === 'distinct' ? 'distinct' : undefined)}>
                      {counterText(item)}
                    </a>
                  </h3>
                  <Statistic of={item} run={run} inBrief />
                </article>
              ))}
            </div>
            {whole && <Pager of={found} noun="names" />}
            {!whole && found.total > found.items.length && (
              <a href={runAddress(run.id, '/statistics')}>See all {grouped(found.total)}</a>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function MovedFigures({ view }: { view: ComparisonView }): JSX.Element | null {
  const { figures, movedFigures } = view;
  if (movedFigures === 0) return null;
  return (
    <Card title="Figures that moved" mark={<TrustMark of={view.after.trust === 'final' ? view.before : view.after} />}>
      <table class="counters moved">
        <MovedHead noun="Figure" />
        <tbody>
          {figures.map((change) => {
            const share = shareMoved(change.before, change.after);
            return (
              <tr key={change.name}>
                <th scope="row">{printable(change.name)}</th>
                {(['before', 'after'] as const).map((side) => {
                  const own = change[side];
                  return (
                    <td key={side} class="number phase" data-label={sentenceCase(side)}>
                      {own ? <a href={figureAddress(view[side].id, own, own.figure)}>{figureText(own)}</a> : ABSENT}
                    </td>
                  );
                })}
                <td class={`number change${Math.abs(share ?? 1) >= NOTABLE_SHARE ? ' notable' : ''}`}>
                  {share !== undefined && `${share < 0 ? '−' : '+'}${percent(Math.abs(share))}`}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {movedFigures > figures.length && (
        <p class="muted">{grouped(movedFigures - figures.length)} more have moved; maptally diff lists all.</p>
      )}
    </Card>
  );
}
