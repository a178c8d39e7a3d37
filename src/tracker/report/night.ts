import { Ledger } from '../../base/counters/built-in.js';
import { getAt } from '../../base/counters/by-counter.js';
import { printable } from '../../base/text/printable.js';
import { grouped, plural, readableBytes } from '../../base/text/units.js';
import { intakeText, type UpdateReport } from './intake.js';
import type { Report } from './report.js';

// Tells what one run has added to an output from what the output holds.

const MOST_LISTED = 3;

function listed(texts: readonly string[]): string {
  const more = texts.length > MOST_LISTED ? ` and ${grouped(texts.length - MOST_LISTED)} more` : '';
  return `${texts.slice(0, MOST_LISTED).map(printable).join(', ')}${more}`;
}

/** Leads to the rejects that an update counts and does not hold. */
export function earlierRejectsText({ rejectedEarlier = [], rejectedBefore }: Report): string | undefined {
  const runs = rejectedEarlier.map(({ run, records }) => `${run} has ${grouped(records)}`);
  const sentences = [
    runs.length > 0 && `The rejects of older files are with the runs that read them: ${listed(runs)}.`,
    rejectedBefore && `Its rejects leave out ${plural(rejectedBefore, 'record')} that an earlier run has shown.`,
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}

function shareText({ added, counters }: Report): string | undefined {
  const [read, quarantined] = [Ledger.RECORDS_READ, Ledger.RECORDS_QUARANTINED].map((counter) =>
    Number((added && getAt(added, counter)?.total) ?? 0),
  );
  const all = getAt(counters, Ledger.RECORDS_READ)?.total;
  return all === undefined
    ? undefined
    : `The counters cover all files. This run's maps read ${grouped(read!)} of the ${plural(Number(all), 'record')}, and put ${grouped(quarantined!)} in quarantine.`;
}

function storeText({ parts, keptBytes = 0 }: UpdateReport): string | undefined {
  const removed = parts?.removed ? `, removed ${grouped(parts.removed)}` : '';
  return (
    parts &&
    `It wrote ${plural(parts.written, 'part')}${removed} and left ${grouped(parts.unchanged)} unchanged. What it keeps for the next run takes ${readableBytes(keptBytes)}.`
  );
}

/** Empty unless the run reads only some files of its input. */
export function nightSentences(report: Report): string[] {
  const { intake, update, final } = report;
  if (!intake) return [];
  const { changed = [], forgotten = [], readAgain } = update ?? {};
  const sentences = [
    intakeText(intake, final),
    changed.length > 0 && `Changed: ${listed(changed)}.`,
    forgotten.length > 0 && `${final ? 'Forgotten' : 'To be forgotten'}: ${listed(forgotten)}.`,
    readAgain && `Files were read again because ${printable(readAgain)}.`,
    update && report.added && shareText(report),
    earlierRejectsText(report),
    update && final && storeText(update),
  ];
  return sentences.filter((sentence) => typeof sentence === 'string');
}
