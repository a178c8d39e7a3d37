import type { ComponentChildren, JSX } from 'preact';
import { GROUP, Ledger, TaskCounter } from '../../src/base/counters/built-in.js';
import { getAt } from '../../src/base/counters/by-counter.js';
import type { CounterName } from '../../src/base/counters/counter-name.js';
import type { Integer } from '../../src/base/counters/integer.js';
import { grouped, plural } from '../../src/base/text/units.js';
import { LEDGER_CLASSES, SUMMED_LEDGER, setAsideLater } from '../../src/tracker/report/input-ledgers.js';
import { reduceLedger } from '../../src/tracker/report/reduce-ledger.js';
import type { InputLedger } from '../../src/tracker/report/report.js';
import type { RunView } from '../../src/tracker/server/api/views.js';
import { counterAddress, rejectsAddress } from '../lib/addresses.js';
import { nameText, shareText } from '../lib/format.js';

const MAP_CLASSES = [
  ['used', Ledger.RECORDS_USED, 'Map emitted or wrote something for them.'],
  ['filtered', Ledger.RECORDS_FILTERED, 'Map neither emitted anything nor rejected them.'],
  ['rejected', Ledger.RECORDS_REJECTED, 'Map rejected them.'],
  ['skipped', Ledger.RECORDS_SKIPPED, 'They were unreadable, or map threw.'],
] as const;

interface Part {
  /** Sets the colour. */
  kind: keyof typeof LEDGER_CLASSES;
  words: string;
  meaning: string;
  count: Integer;
  address: string | undefined;
}

/** A number of records or values, and the parts that it falls into. */
interface Account {
  title?: ComponentChildren;
  whole: { count: Integer; words: string; address: string };
  parts: Part[];
  /** What became of some of them later. */
  sequel?: ComponentChildren;
}

function AccountRow({ account: { title, whole, parts, sequel } }: { account: Account }): JSX.Element {
  return (
    <div class="account">
      {title && <h3>{title}</h3>}
      <div class="ledger-bar" aria-hidden="true">
        {parts.map(
          ({ kind, count }) => count > 0 && <span key={kind} class={kind} style={{ flexGrow: String(count) }} />,
        )}
      </div>
      <div class="ledger-key">
        <a href={whole.address}>
          <b>{grouped(whole.count)}</b> {whole.words}
        </a>
        {parts.map(({ kind, words, meaning, count, address }) => (
          <a key={kind} href={address} title={meaning} class={count > 0 ? undefined : 'zero'}>
            <i class={`swatch ${kind}`} />
            <b>{grouped(count)}</b> {words}
            {count > 0 && <span class="muted"> {shareText(count, whole.count)}</span>}
          </a>
        ))}
        {sequel}
      </div>
    </div>
  );
}

/** Of all records, or of those of one named input. */
function mapParts(run: RunView, countOf: (kind: Part['kind']) => Integer, input?: string): Part[] {
  return MAP_CLASSES.map(([kind, counter, meaning]) => {
    const count = countOf(kind);
    const isKept = count > 0 && run.rejects && (kind === 'rejected' || kind === 'skipped');
    const ownPage = input === undefined ? counterAddress(run.id, counter) : undefined;
    return {
      kind,
      words: kind,
      meaning,
      count,
      address: isKept ? rejectsAddress(run.id, { counter, file: input }) : ownPage,
    };
  });
}

function inputAccount(run: RunView, [name, ledger]: [string, InputLedger]): Account {
  return {
    title: (
      <>
        Input <code>{nameText(name)}</code>
      </>
    ),
    whole: { count: ledger.read, words: 'read', address: counterAddress(run.id, { group: GROUP.inputs, name }) },
    parts: mapParts(run, (kind) => ledger[kind], name),
    sequel: ledger.quarantinedValues > 0 && (
      <a class="sequel" href={rejectsAddress(run.id, { phase: 'reduce', file: name })}>
        then {plural(ledger.quarantinedValues, 'value')} set aside in reduce
      </a>
    ),
  };
}

/** A record that was used can still be lost as a value. */
function reduceAccount({ id, builtIn }: RunView): Account[] {
  const ledger = reduceLedger(builtIn);
  if (!ledger) return [];
  const { values, reduced, rejected, skipped, skippedGroups } = ledger;
  const delivered = counterAddress(id, TaskCounter.REDUCE_INPUT_RECORDS);
  const kept = (count: number, counter: CounterName): Pick<Part, 'count' | 'address'> => ({
    count,
    address: count > 0 ? rejectsAddress(id, { counter, phase: 'reduce' }) : undefined,
  });
  const parts: Part[] = [
    {
      kind: 'used',
      words: 'reduced',
      meaning: 'Reduce was given them, and kept them.',
      count: reduced,
      address: delivered,
    },
    {
      kind: 'rejected',
      words: 'rejected',
      meaning: 'Reduce rejected them.',
      ...kept(rejected, Ledger.RECORDS_REJECTED),
    },
    {
      kind: 'skipped',
      words: skipped > 0 ? `skipped in ${plural(skippedGroups, 'group')}` : 'skipped',
      meaning: 'Reduce threw for their key.',
      ...kept(skipped, TaskCounter.REDUCE_SKIPPED_RECORDS),
    },
  ];
  return [{ title: 'Values in reduce', whole: { count: values, words: 'shuffled', address: delivered }, parts }];
}

/** Every record that was read, in exactly one of four classes. An import or a Streaming job has no such account. */
export function LedgerBar({ run }: { run: RunView }): JSX.Element | null {
  const totalOf = (counter: CounterName): Integer | undefined => getAt(run.builtIn, counter)?.total;
  const read = totalOf(Ledger.RECORDS_READ);
  if (read === undefined || totalOf(Ledger.RECORDS_USED) === undefined) return null;
  if (run.pipeline && !run.pipeline.countsOnce) return <p>{SUMMED_LEDGER}</p>;
  const later = run.pipeline ? setAsideLater(run.builtIn) : 0;
  const others = run.pipeline
    ? []
    : [...Object.entries(run.ledgers ?? {}).map((input) => inputAccount(run, input)), ...reduceAccount(run)];
  const all: Account = {
    title: others.length > 0 && 'All records',
    whole: { count: read, words: 'read', address: counterAddress(run.id, Ledger.RECORDS_READ) },
    parts: mapParts(run, (kind) => totalOf(LEDGER_CLASSES[kind]) ?? 0),
    sequel: later > 0 && (
      <a class="sequel" href={rejectsAddress(run.id, {})}>
        then {grouped(later)} set aside by reducers and later steps
      </a>
    ),
  };
  return (
    <div class="ledger">
      {[all, ...others].map((account, index) => (
        <AccountRow key={index} account={account} />
      ))}
    </div>
  );
}
