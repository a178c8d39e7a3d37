import { GROUP, isUserGroup, Ledger, TaskCounter } from '../../base/counters/built-in.js';
import { entriesOf } from '../../base/counters/by-counter.js';
import { counterLabel } from '../../base/counters/counter-name.js';
import type { Phase } from '../../base/counters/counter-table.js';
import { approximate, type CounterTable } from '../../base/counters/counter-table.js';
import { assertFits64Bits } from '../../base/counters/integer.js';
import { MaptallyError, misuse, unreadableInput } from '../../base/errors/maptally-error.js';
import { LIMITS } from '../../base/settings/limits.js';
import { assertWithinShare, countBudgetError, type SkipBudget } from '../../base/settings/skip-budget.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { grouped } from '../../base/text/units.js';
import type { CheckResult } from '../../tracker/report/report.js';
import type { RunState } from '../../tracker/report/run-state.js';

// What a job's totals must satisfy before its output is published.

/** Each task keeps to the whole budget by itself; this holds them to it together. */
export function assertWithinCount(totals: CounterTable, budget: SkipBudget | undefined): void {
  const skipped =
    approximate(totals, TaskCounter.MAP_SKIPPED_RECORDS) + approximate(totals, TaskCounter.REDUCE_SKIPPED_RECORDS);
  if (budget && 'count' in budget && skipped > budget.count) throw countBudgetError(budget.count);
}

/** A share is known only at the end. Each phase must keep to it. */
function assertWithinPercent(totals: CounterTable, budget: SkipBudget | undefined): void {
  if (!budget || !('percent' in budget)) return;
  assertWithinShare(
    budget.percent,
    approximate(totals, Ledger.RECORDS_SKIPPED),
    approximate(totals, Ledger.RECORDS_READ),
  );
  const skipped = approximate(totals, TaskCounter.REDUCE_SKIPPED_RECORDS);
  assertWithinShare(budget.percent, skipped, skipped + approximate(totals, TaskCounter.REDUCE_INPUT_RECORDS));
}

/** Judged only at the end, since a sum with negative parts could overflow or not by the order of its tasks. */
function assertNoOverflow(totals: CounterTable): void {
  for (const [counter, { map, reduce, total }] of entriesOf(totals)) {
    for (const value of [map, reduce, total]) assertFits64Bits(value ?? 0, () => counterLabel(counter));
  }
}

/** All that only the end of a job can show, beside its checks. */
export function assertSound(state: RunState, budget: SkipBudget | undefined): void {
  const { committed } = state;
  assertNoOverflow(committed);
  assertWithinCount(committed, budget);
  assertWithinPercent(committed, budget);
  // A map that only counts has no reason to emit.
  const counts = [...entriesOf(committed)].some(([{ group }, { map }]) => isUserGroup(group) && map);
  const wrote = (phase: Phase): boolean =>
    Object.values(committed[GROUP.outputs] ?? {}).some((columns) => columns[phase]);
  const emitted = {
    map: counts || approximate(committed, TaskCounter.MAP_OUTPUT_RECORDS),
    reduce: approximate(committed, TaskCounter.REDUCE_OUTPUT_RECORDS),
  };
  const mute = (['map', 'reduce'] as const).find(
    (phase) => state.hasReturned(phase) && !emitted[phase] && !wrote(phase),
  );
  if (!mute) return;
  throw misuse(
    phrase`${plain(mute)} returned values and emitted nothing.`,
    phrase`Only what it gives to ctx.emit is written. If it is meant to write nothing, let it return nothing.`,
  );
}

/** An input without records is far more often an upload that failed than a day on which nothing happened. */
export function assertHasRecords(totals: CounterTable, output: string): void {
  const [name] = Object.entries(totals[GROUP.inputs] ?? {}).find(([, { total }]) => total === 0) ?? [];
  if (name === undefined && approximate(totals, Ledger.RECORDS_READ) > 0) return;
  throw unreadableInput(
    plain(`The input ${name === undefined ? '' : `${name} `}has no records, so ${output} was not replaced.`),
    phrase`If that is right, remove the old output first.`,
  );
}

export function failedChecks(results: readonly CheckResult[], advice?: string): MaptallyError | undefined {
  const failed = results.filter(({ passed }) => !passed);
  if (failed.length === 0) return undefined;
  const list = failed.map(({ check, actual }) => `${check} (actual: ${actual})`).join('; ');
  return new MaptallyError(
    'CHECK_FAILED',
    `${failed.length === 1 ? 'A check' : `${failed.length} checks`} failed: ${list}.`,
    { advice },
  );
}

export function assertFewEnoughFiles(files: number): void {
  if (files <= LIMITS.outputFiles) return;
  throw new MaptallyError('LIMIT_EXCEEDED', plain(`The output has more than ${grouped(LIMITS.outputFiles)} files.`), {
    advice: phrase`Each task writes a file for each partition that it meets. Write from reduce, with the partition as the key.`,
  });
}
