import { Fragment, type JSX } from 'preact';
import { useState } from 'preact/hooks';
import { HIDDEN } from '../../src/base/text/phrase.js';
import { printable } from '../../src/base/text/printable.js';
import { grouped, plural } from '../../src/base/text/units.js';
import { type Binned, binText, commonValueText, isOfDates, numberText } from '../../src/tracker/report/figures.js';
import type { DistinctReport } from '../../src/tracker/report/report.js';
import { cssShare, shareText } from '../lib/format.js';
import { Bar } from './values.js';

interface HistogramProps {
  of: Binned;
  /** What the shares are of. */
  all: number;
  noun?: string | undefined;
}

/** How many numbers lie in each bin. Pointing at one, or the arrow keys, give its range and its count. */
export function Histogram({
  of,
  all,
  noun = isOfDates(of.grain) ? 'date' : 'number',
}: HistogramProps): JSX.Element | null {
  const [pointed, setPointed] = useState<number>();
  const { histogram: bins, min, max, grain } = of;
  if (bins.length === 0) return null;
  const most = Math.max(...bins.map(({ count }) => count));
  const index = Math.min(pointed ?? bins.findIndex(({ count }) => count === most), bins.length - 1);
  const shown = bins[index]!;
  const edge = (value: number): string => numberText(Math.min(max, Math.max(min, Number(value))), grain);
  const amount = plural(shown.count, noun);
  const where = `(${shareText(shown.count, all)}) ${binText(of, index)}`;
  const even = bins.filter(({ outliers }) => !outliers);
  const [below, above] = [bins[0]!, bins.at(-1)!].map(({ outliers }) => Number(outliers === true) / bins.length);
  return (
    <figure class="chart histogram">
      <figcaption>
        <b>{amount}</b>
        {where.split(' ').map((word, at) => (
          <Fragment key={at}>
            {' '}
            <span>{word}</span>
          </Fragment>
        ))}
      </figcaption>
      <div class="bins" onPointerLeave={() => setPointed(undefined)}>
        <input
          type="range"
          aria-label="Bin of the histogram"
          aria-valuetext={`${amount} ${where}`}
          max={bins.length - 1}
          value={index}
          onInput={(event) => setPointed(event.currentTarget.valueAsNumber)}
          onBlur={() => setPointed(undefined)}
        />
        {bins.map(({ count, outliers }, at) => (
          <div key={at} class={outliers && 'outliers'} data-shown={at === index} onPointerEnter={() => setPointed(at)}>
            {count > 0 && <span style={{ height: cssShare(count / most) }} />}
          </div>
        ))}
      </div>
      <p class="ends" style={{ marginLeft: cssShare(below!), marginRight: cssShare(above!) }} aria-hidden="true">
        <span>{edge(even[0]!.from)}</span>
        {even.length < bins.length && <span class="legend">far outliers</span>}
        {min < max && <span>{edge(even.at(-1)!.to)}</span>}
      </p>
    </figure>
  );
}

/** The commonest values of a distinct count, each with its share of `added`. */
export function CommonValues({ of, most }: { of: DistinctReport; most?: number }): JSX.Element | null {
  const { top, added, exact, masked } = of;
  if (added === 0) return null;
  if (top.length === 0) return <p class="muted">No value makes up 1% of all.</p>;
  return (
    <ol class="common-values" aria-label="The commonest values">
      {top.slice(0, most).map(({ value, count }, rank) => (
        <li key={rank}>
          <code>{masked ? HIDDEN : printable(commonValueText(value))}</code>
          <Bar share={count / added} />
          <span>
            {exact ? '' : '~'}
            {grouped(count)}
          </span>
          <span class="muted">{shareText(count, added)}</span>
        </li>
      ))}
    </ol>
  );
}
