import type { JSX } from 'preact';
import { printable, quote } from '../../src/base/text/printable.js';
import { grouped, percent, plural } from '../../src/base/text/units.js';
import type { ColumnProfile, Profile } from '../../src/tracker/report/profile.js';
import type { Place } from '../../src/tracker/report/report.js';
import { Card, Facts } from '../components/card.js';
import { CommonValues, Histogram } from '../components/histogram.js';
import { RecordAt } from '../components/records.js';
import { Icon } from '../components/values.js';
import { counterAddress } from '../lib/addresses.js';

const SHOWN_VALUES = 5;
const DAY_MS = 86_400_000;

/** Each opens to its first records. */
function Oddities({ of, runId }: { of: Pick<Profile<Place>, 'oddities' | 'odd'>; runId: string }): JSX.Element {
  return (
    <>
      {of.oddities.map(({ what, counter }) => {
        const samples = of.odd.filter(
          (one) => one.counter.group === counter.group && one.counter.name === counter.name,
        );
        return (
          <details key={what} class="oddity">
            <summary>
              <Icon tone="warn" /> {printable(what)}
            </summary>
            {samples.map((place) => (
              <RecordAt key={`${place.file} ${place.offset ?? place.row}`} place={place} />
            ))}
            {samples.length > 0 ? (
              <a href={counterAddress(runId, counter)}>See the counter</a>
            ) : (
              <p class="muted">No records were kept as samples.</p>
            )}
          </details>
        );
      })}
    </>
  );
}

function Picture({ column, records }: { column: ColumnProfile; records: number }): JSX.Element | null {
  const { type, masked, top, histogram = [], distinct = 0, distinctIsExact = false, empty, lengths } = column;
  if (masked) return <p class="muted">Its values are masked.</p>;
  const repeats = (top[0]?.count ?? 0) > 1;
  if (top.length > 0 && (distinct <= SHOWN_VALUES || histogram.length === 0 || (lengths && repeats)))
    return (
      <CommonValues of={{ top, count: distinct, exact: distinctIsExact, added: records - empty }} most={SHOWN_VALUES} />
    );
  const isDate = type === 'date' || type === 'timestamp';
  const hasTimes = isDate && histogram.some(({ from, to }) => to - from < DAY_MS) && type === 'timestamp';
  // A day counts as its midnight, so the first one in a bin is the next that starts.
  const dateText = (edge: number): string =>
    new Date(hasTimes ? edge : Math.ceil(edge / DAY_MS) * DAY_MS)
      .toISOString()
      .slice(0, hasTimes ? 19 : 10)
      .replace('T', ' ');
  const count = histogram.reduce((all, bin) => all + bin.count, 0);
  return (
    <Histogram
      of={{ histogram, count }}
      noun={isDate ? 'date' : lengths ? 'length' : 'number'}
      edgeText={isDate ? dateText : undefined}
    />
  );
}

function Column({
  column,
  records,
  runId,
}: {
  column: ColumnProfile<Place>;
  records: number;
  runId: string;
}): JSX.Element {
  const { name, type, form, empty, distinct, distinctIsExact, min, max, lengths, rounded } = column;
  const span = (from: unknown, to: unknown): string => (from === to ? `${from}` : `${from} to ${to}`);
  return (
    <article>
      <h3>
        {printable(name)} <span class="chip neutral">{form ? `${type}, ${form}` : type}</span>
      </h3>
      <Facts
        facts={{
          empty: empty === 0 ? '0' : `${grouped(empty)} (${percent(empty / records)})`,
          distinct: distinct !== undefined && `${distinctIsExact ? '' : '~'}${grouped(distinct)}`,
          range: min !== undefined && `${rounded ? '~' : ''}${span(min, max)}`,
          length: lengths && span(lengths.min, lengths.max),
        }}
      />
      <Picture column={column} records={records} />
      <Oddities of={column} runId={runId} />
    </article>
  );
}

export function ProfileCards({ profile, runId }: { profile: Profile<Place>; runId: string }): JSX.Element {
  const { records, columns, format, compression, encoding, delimiter, header, doubts, advice } = profile;
  return (
    <>
      <Card title="Input">
        <Facts
          facts={{
            ...{ records: grouped(records), format, compression, encoding },
            delimiter: delimiter && <code>{quote(delimiter)}</code>,
            header: header !== undefined && (header ? 'yes' : 'no'),
          }}
        />
        {doubts.map(({ problem, assumed, advice }) => (
          <p key={problem} class="oddity">
            <Icon tone="warn" /> {printable(problem)} This profile takes <code>{printable(assumed ?? '')}</code>.{' '}
            {printable(advice ?? '')}
          </p>
        ))}
        <Oddities of={profile} runId={runId} />
        {advice.map((text) => (
          <p key={text} class="muted">
            {printable(text)}
          </p>
        ))}
      </Card>
      <Card title="Columns" aside={plural(columns.length, 'column')}>
        <div class="statistics profiled">
          {columns.map((column) => (
            <Column key={column.name} column={column} records={records} runId={runId} />
          ))}
        </div>
      </Card>
    </>
  );
}
