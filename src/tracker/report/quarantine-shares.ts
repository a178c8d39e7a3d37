import { Ledger, TaskCounter } from '../../base/counters/built-in.js';
import { approximate } from '../../base/counters/counter-table.js';
import { grouped, percent } from '../../base/text/units.js';
import { setAsideLater } from './input-ledgers.js';
import type { Report } from './report.js';

// The one account of how much went to quarantine. A record can emit many values, and pass through many steps, so
// RECORDS_QUARANTINED is no part of RECORDS_READ.

export interface QuarantineShare {
  /** Records as they were first read, or values in reduce. What a pipeline sets aside later has no one whole. */
  of: 'records' | 'values' | 'later';
  count: number;
  /** Absent if it is not known. */
  whole?: number | undefined;
}

/** Only those in which something was set aside. */
export function quarantineShares({
  counters,
  steps,
  countsOnce,
}: Pick<Report, 'counters' | 'steps' | 'countsOnce'>): QuarantineShare[] {
  const total = approximate.bind(undefined, counters);
  const [all, later] = [total(Ledger.RECORDS_QUARANTINED), Math.max(setAsideLater(counters), 0)];
  const values = total(TaskCounter.REDUCE_INPUT_RECORDS) + total(TaskCounter.REDUCE_SKIPPED_RECORDS);
  const shares: QuarantineShare[] = [
    { of: 'records', count: all - later, whole: steps && !countsOnce ? undefined : total(Ledger.RECORDS_READ) },
    steps ? { of: 'later', count: later } : { of: 'values', count: later, whole: values },
  ];
  // An imported log does not say that it is a pipeline's.
  return shares
    .filter(({ count }) => count > 0)
    .map((share) => (share.count > share.whole! ? { ...share, whole: undefined } : share));
}

/** The figure, and the words that follow it. */
export function shareWords({ of, count, whole }: QuarantineShare): [figure: string, words: string] {
  if (whole !== undefined) return [percent(count / whole), `of the ${of}`];
  return [grouped(count), of === 'later' ? 'set aside later' : count === 1 ? of.slice(0, -1) : of];
}

export const shareSentence = (share: QuarantineShare): string => shareWords(share).join(' ');
