import type { ComponentChildren, JSX } from 'preact';
import { printable } from '../../src/base/text/printable.js';
import { percent, plural } from '../../src/base/text/units.js';
import type { Change, CounterChange } from '../../src/tracker/analysis/compare-runs.js';
import type { InputFile } from '../../src/tracker/report/report.js';
import type { ComparisonView } from '../../src/tracker/server/api/views.js';
import { Card, Facts } from '../components/card.js';
import { Pager, SearchBox, Toggle } from '../components/controls.js';
import { Notice } from '../components/notice.js';
import { Path, Time, Unknown, Value } from '../components/values.js';
import { counterAddress } from '../lib/addresses.js';
import { counterText, exactValue, nameText, sentenceCase, unitOf } from '../lib/format.js';
import { useLocation } from '../lib/router.js';
import { TrustMark } from './trust-mark.js';

/** A change of this share or more stands out. */
export const NOTABLE_SHARE = 0.2;

export const ABSENT = <span class="unknown">absent</span>;

const NOT_READ = <span class="unknown">not read</span>;

const verdictOn = (changed: boolean | undefined): ComponentChildren =>
  changed === undefined ? <Unknown /> : changed ? <b class="warn">Changed</b> : 'The same';

const settingCell = (value: string): JSX.Element => <code>{printable(value)}</code>;

function InputCell({ file: { input, bytes, modifiedAt, madeFrom } }: { file: InputFile }): JSX.Element {
  const isExact = useLocation().query.exact !== undefined;
  return (
    <>
      {input !== undefined && (
        <>
          as <code>{nameText(input)}</code>,{' '}
        </>
      )}
      {isExact ? exactValue(bytes, 'bytes') : <Value value={bytes} unit="bytes" />},{' '}
      {madeFrom ? (
        <span title="A digest of the code, the settings, the input and the counts of the step that wrote it">
          version <code>{madeFrom.slice(0, 7)}</code>
        </span>
      ) : (
        <>
          modified <Time at={modifiedAt} />
        </>
      )}
    </>
  );
}

function changeRow<T>(
  { name, before, after }: Change<T>,
  label: JSX.Element,
  cell: (value: T) => JSX.Element,
  lacking = [ABSENT, ABSENT],
): JSX.Element {
  return (
    <tr key={name}>
      <th scope="row">{label}</th>
      <td data-label="Before">{before === undefined ? lacking[0] : cell(before)}</td>
      <td data-label="After">{after === undefined ? lacking[1] : cell(after)}</td>
    </tr>
  );
}

/** The possible causes of a difference. */
export function ChangedSetup({ view }: { view: ComparisonView }): JSX.Element {
  const { codeChanged, settings, inputs, changedInputs } = view;
  const lacking = view.passesOver.map((passes) => (passes ? NOT_READ : ABSENT));
  const rows = [
    ...(settings ?? []).map((change) => changeRow(change, <code>{nameText(change.name)}</code>, settingCell)),
    ...(inputs ?? []).map((change) =>
      changeRow(change, <Path path={change.name} />, (file) => <InputCell file={file} />, lacking),
    ),
  ];
  const unlisted = changedInputs - (inputs?.length ?? 0);
  return (
    <Card title="What changed">
      <Facts
        facts={{
          Code: verdictOn(codeChanged),
          Settings: verdictOn(settings && settings.length > 0),
          Inputs: verdictOn(inputs && inputs.length > 0),
        }}
      />
      {rows.length > 0 && (
        <table class="texts">
          <thead>
            <tr>
              <th scope="col">Setting or input</th>
              <th scope="col">Before</th>
              <th scope="col">After</th>
            </tr>
          </thead>
          <tbody>{rows}</tbody>
        </table>
      )}
      {unlisted > 0 && <p class="muted">{plural(unlisted, 'more input')} changed; maptally diff --json lists all.</p>}
    </Card>
  );
}

function CounterRow({ change, view }: { change: CounterChange; view: ComparisonView }): JSX.Element {
  const { before, difference } = change;
  const format = { unit: unitOf(change), exact: useLocation().query.exact !== undefined };
  const sign = difference !== undefined && difference < 0 ? '−' : '+';
  const size = difference !== undefined && difference < 0 ? -difference : difference;
  const share = size !== undefined && before ? Number(size) / Math.abs(Number(before)) : undefined;
  return (
    <tr>
      <th scope="row">{counterText(change)}</th>
      {(['before', 'after'] as const).map((side) => (
        <td key={side} class="number phase" data-label={sentenceCase(side)}>
          {change[side] === undefined ? (
            ABSENT
          ) : (
            <a href={counterAddress(view[side].id, change)}>
              <Value value={change[side]} {...format} />
            </a>
          )}
        </td>
      ))}
      <td class={`number change${share === undefined || share >= NOTABLE_SHARE ? ' notable' : ''}`}>
        {size !== undefined && (
          <>
            {sign}
            <Value value={size} {...format} /> <span>{share !== undefined && `${sign}${percent(share)}`}</span>
          </>
        )}
      </td>
    </tr>
  );
}

export function MovedHead({ noun }: { noun: string }): JSX.Element {
  return (
    <thead>
      <tr>
        <th scope="col">{noun}</th>
        {['Before', 'After', 'Change'].map((column) => (
          <th key={column} scope="col" class="number">
            {column}
          </th>
        ))}
      </tr>
    </thead>
  );
}

export function MovedCounters({ view }: { view: ComparisonView }): JSX.Element {
  const { search } = useLocation().query;
  const { counters } = view;
  return (
    <Card title="Counters that moved" mark={<TrustMark of={view.after.trust === 'final' ? view.before : view.after} />}>
      <div class="toolbar">
        <SearchBox label="Search counters" />
        <Toggle label="Exact sizes and times" parameter="exact" />
      </div>
      {counters.total === 0 ? (
        <Notice title={search ? 'No counter that moved matches' : 'No counter moved'}>
          {search && 'Try fewer words.'}
        </Notice>
      ) : (
        <table class="counters moved">
          <MovedHead noun="Counter" />
          <tbody>
            {counters.items.map((change) => (
              <CounterRow key={JSON.stringify([change.group, change.name])} change={change} view={view} />
            ))}
          </tbody>
        </table>
      )}
      <Pager of={counters} noun="counters" />
    </Card>
  );
}
