import type { ComponentChildren, JSX } from 'preact';
import { printable, quote } from '../../src/base/text/printable.js';
import { grouped, plural } from '../../src/base/text/units.js';
import type { Grain } from '../../src/tracker/report/figures.js';
import {
  type ColumnProfile,
  distinctText,
  emptyText,
  endsOf,
  measuresGroupOf,
  outliersText,
  PROFILE_GROUP,
  type Profile,
  rangeText,
  typeText,
} from '../../src/tracker/report/profile.js';
import type { Place } from '../../src/tracker/report/report.js';
import { Card, Facts } from '../components/card.js';
import { CommonValues, Histogram } from '../components/histogram.js';
import { RecordAt } from '../components/records.js';
import { Icon } from '../components/values.js';
import { counterAddress, figureAddress } from '../lib/addresses.js';

const SHOWN_VALUES = 5;
const GRAINS: Partial<Record<ColumnProfile['type'], Grain>> = { integer: 'whole', date: 'day', timestamp: 'time' };

/** It opens to its records. The children lead further. */
function Odd({
  what,
  samples,
  children,
}: {
  what: string;
  samples: Place[];
  children: ComponentChildren;
}): JSX.Element {
  return (
    <details class="oddity">
      <summary>
        <Icon tone="warn" /> {printable(what)}
      </summary>
      {samples.map((place, index) => (
        <RecordAt key={index} place={place} />
      ))}
      {children}
    </details>
  );
}

function Oddities({ of, runId }: { of: Pick<Profile<Place>, 'oddities' | 'odd'>; runId: string }): JSX.Element {
  return (
    <>
      {of.oddities.map(({ what, counter }) => {
        const samples = of.odd.filter(
          (one) => one.counter.group === counter.group && one.counter.name === counter.name,
        );
        return (
          <Odd key={what} what={what} samples={samples}>
            {samples.length > 0 ? (
              <a href={counterAddress(runId, counter)}>See the counter</a>
            ) : (
              <p class="muted">No records were kept as samples.</p>
            )}
          </Odd>
        );
      })}
    </>
  );
}

function Picture({ column, records }: { column: ColumnProfile; records: number }): JSX.Element | null {
  const { type, masked, top, histogram = [], distinct = 0, distinctIsExact = false, lengths } = column;
  if (masked) return <p class="muted">Its values are masked.</p>;
  const repeats = (top[0]?.count ?? 0) > 1;
  if (top.length > 0 && (distinct <= SHOWN_VALUES || histogram.length === 0 || (lengths && repeats)))
    return <CommonValues of={{ top, count: distinct, exact: distinctIsExact, added: records }} most={SHOWN_VALUES} />;
  const grain = lengths ? 'whole' : column.rounded ? undefined : GRAINS[type];
  return <Histogram of={{ histogram, ...endsOf(column), grain }} all={records} noun={lengths && 'length'} />;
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
  const { name, type, empty, lengths, histogram } = column;
  const [range, outliers] = [rangeText(column), outliersText(column)];
  const distribution = figureAddress(runId, { group: measuresGroupOf(type), name });
  return (
    <article>
      <h3>
        {printable(name)} <span class="chip neutral">{typeText(column)}</span>
      </h3>
      <Facts
        facts={{
          empty:
            empty === 0 ? (
              '0'
            ) : (
              <a href={counterAddress(runId, { group: PROFILE_GROUP.empty, name })}>{emptyText(column, records)}</a>
            ),
          distinct: distinctText(column),
          [lengths ? 'length' : 'range']: histogram ? <a href={distribution}>{range}</a> : range,
        }}
      />
      <Picture column={column} records={records} />
      <Oddities of={column} runId={runId} />
      {outliers && (
        <Odd what={outliers} samples={column.outliers ?? []}>
          <a href={distribution}>See the distribution</a>
        </Odd>
      )}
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
