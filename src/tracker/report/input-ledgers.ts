import { GROUP, Ledger } from '../../base/counters/built-in.js';
import { getAt } from '../../base/counters/by-counter.js';
import { approximate, type CounterTable } from '../../base/counters/counter-table.js';
import type { InputLedger, Report, TaskReport } from './report.js';
import { leadingAttempt } from './report.js';

export const LEDGER_CLASSES = {
  used: Ledger.RECORDS_USED,
  filtered: Ledger.RECORDS_FILTERED,
  rejected: Ledger.RECORDS_REJECTED,
  skipped: Ledger.RECORDS_SKIPPED,
} as const;

/** Stands in place of the ledger of a pipeline whose report lacks `countsOnce`. */
export const SUMMED_LEDGER =
  'An earlier release stored this run, so its RECORDS_ counters are sums over all steps. Each step has its own ledger.';

/** Of a pipeline: how many records went to quarantine after their first reading, in a reducer or a later step. */
export const setAsideLater = (totals: CounterTable): number =>
  approximate(totals, Ledger.RECORDS_QUARANTINED) -
  approximate(totals, Ledger.RECORDS_REJECTED) -
  approximate(totals, Ledger.RECORDS_SKIPPED);

/** Each map reads one input, so an input's ledger is the sum of its maps'. Undefined if the job names no inputs. */
export function inputLedgers(
  totals: CounterTable,
  tasks: readonly { report: TaskReport; quarantinedByInput: Record<string, number> | undefined }[],
): Report['ledgers'] {
  const empty = { read: 0, used: 0, filtered: 0, rejected: 0, skipped: 0, quarantinedValues: 0 };
  const ledgers = new Map(Object.keys(totals[GROUP.inputs] ?? {}).map((name) => [name, { ...empty }]));
  if (ledgers.size === 0) return undefined;
  for (const { report, quarantinedByInput = {} } of tasks) {
    for (const [name, values] of Object.entries(quarantinedByInput)) ledgers.get(name)!.quarantinedValues += values;
    if (report.input === undefined) continue;
    const counters = leadingAttempt(report)?.counters ?? {};
    for (const [kind, counter] of Object.entries({ read: Ledger.RECORDS_READ, ...LEDGER_CLASSES }))
      ledgers.get(report.input)![kind as keyof InputLedger] += Number(getAt(counters, counter) ?? 0);
  }
  return Object.fromEntries(ledgers);
}
