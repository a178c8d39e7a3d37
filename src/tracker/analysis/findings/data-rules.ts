import { briefLabel } from '../../../base/counters/brief-label.js';
import { GROUP, isUserGroup, Ledger, TaskCounter } from '../../../base/counters/built-in.js';
import { entriesOf, getAt } from '../../../base/counters/by-counter.js';
import type { CounterName } from '../../../base/counters/counter-name.js';
import { approximate } from '../../../base/counters/counter-table.js';
import { grouped, percent, plural } from '../../../base/text/units.js';
import { quarantineShares, shareSentence } from '../../report/quarantine-shares.js';
import { type Facts, medianOf, type Rule, sumOf } from './facts.js';

const LEAST_RECORDS = 100;

const userCounters = ({ report }: Facts): CounterName[] =>
  [...entriesOf(report.counters)].map(([counter]) => counter).filter(({ group }) => isUserGroup(group));

export const mostlyRejected: Rule = ({ report }) => {
  const share = quarantineShares(report).find(({ count, whole = 0 }) => whole >= LEAST_RECORDS && count > whole / 2);
  if (!share) return undefined;
  const { of, count, whole } = share;
  return {
    rule: 'mostly-rejected',
    severity: count === whole ? 'critical' : 'warning',
    evidence: `${shareSentence(share)} went to quarantine: RECORDS_QUARANTINED is ${grouped(count)} in ${of === 'values' ? 'reduce' : 'map'}, out of ${grouped(whole!)}.`,
    advice: 'Read the rejects. If such records are normal, count them with ctx.counter and do not reject them.',
  };
};

export const mostlyFiltered: Rule = (facts) => {
  const [read, filtered, used] = [Ledger.RECORDS_READ, Ledger.RECORDS_FILTERED, Ledger.RECORDS_USED].map((counter) =>
    facts.value(counter),
  ) as [number, number, number];
  const counted = sumOf(userCounters(facts).map((counter) => facts.value(counter, 'map')));
  const emitsFromHook = used === 0 && facts.task('MAP_OUTPUT_RECORDS') > 0;
  if (!(read >= LEAST_RECORDS && filtered > read / 2) || counted >= filtered || emitsFromHook) return undefined;
  return {
    rule: 'mostly-filtered',
    severity: used === 0 ? 'warning' : 'info',
    evidence: `map emitted nothing for ${percent(filtered / read)} of the records, and no counter says why: RECORDS_FILTERED is ${grouped(filtered)} of ${grouped(read)}.`,
    advice: 'Raise a counter wherever map leaves a record out; its samples will show whether that is right.',
  };
};

const WATCHED = [
  TaskCounter.MAP_INPUT_RECORDS,
  TaskCounter.MAP_OUTPUT_RECORDS,
  TaskCounter.REDUCE_OUTPUT_RECORDS,
  Ledger.RECORDS_REJECTED,
  Ledger.RECORDS_SKIPPED,
  TaskCounter.REDUCE_SKIPPED_RECORDS,
];
const LEAST_RUNS = 2;
const LEAST_CHANGE = 50;

export const sharpChange: Rule = (facts) => {
  const { baseline, report, lastGoodRun } = facts;
  if (baseline.length < LEAST_RUNS) return undefined;
  // A counter that is named at run time is absent from a run that did not raise it.
  const vanished = [...entriesOf(baseline[0]!)]
    .map(([counter]) => counter)
    .filter((counter) => isUserGroup(counter.group) && !getAt(report.counters, counter));
  const changes = [
    ...WATCHED.filter((counter) => getAt(report.counters, counter)),
    ...Array.from(entriesOf(report.counters), ([counter]) => counter).filter(({ group }) =>
      [GROUP.inputs, GROUP.outputs].includes(group),
    ),
    ...userCounters(facts),
    ...vanished,
  ].flatMap((counter) => {
    const earlier = baseline.map((table) => approximate(table, counter));
    const [now, usual] = [approximate(report.counters, counter), medianOf(earlier)];
    const spread = Math.max(...earlier) - Math.min(...earlier);
    const change = Math.abs(now - usual);
    const label = briefLabel(counter);
    return change >= LEAST_CHANGE && change >= Math.abs(usual) / 2 && change > spread ? [{ label, now, usual }] : [];
  });
  if (changes.length === 0) return undefined;
  const shown = changes
    .slice(0, 3)
    .map(({ label, now, usual }) => `${label} is ${grouped(now)}, usually ${grouped(Math.round(usual))}`);
  return {
    rule: 'sharp-change',
    severity: 'warning',
    evidence: `Against the last ${plural(baseline.length, 'good run')}, ${shown.join('; ')}${changes.length > 3 ? `; and ${grouped(changes.length - 3)} more moved` : ''}.`,
    advice: `See what changed with maptally diff ${lastGoodRun} ${report.id}.`,
  };
};
