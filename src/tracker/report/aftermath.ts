import { Ledger } from '../../base/counters/built-in.js';
import { approximate } from '../../base/counters/counter-table.js';
import { LIMITS } from '../../base/settings/limits.js';
import { shellWord } from '../../base/text/printable.js';
import { readableBytes } from '../../base/text/units.js';
import { isProfile } from './profile.js';
import type { Report } from './report.js';
import { brokeOff, endingOf } from './story.js';
import { isImported } from './trust.js';

/** What became of the output of a run that did not succeed, and what can be done about it now. */
export interface Aftermath {
  output: string;
  nextStep: string;
  /** It follows the next step, and works as it stands once any `…` is filled in. */
  command?: string | undefined;
  /** The id of the run that either sentence names. */
  run?: string | undefined;
  /** What stays on disk so that it can be resumed. */
  kept?: string | undefined;
}

/** Stands in a command for a value that is not stored. */
export const TO_FILL_IN = '…';

export const resumeCommand = (id: string, hiddenParams: readonly string[] = []): string =>
  [`maptally resume ${id}`, ...hiddenParams.map((name) => `-D ${shellWord(name)}=${TO_FILL_IN}`)].join(' ');

function nextStepAfter({ id, state, error, kept, accepted }: Report): Pick<Aftermath, 'nextStep' | 'command'> {
  const again = kept ? 'go on with:' : 'run the job again.';
  const command = kept && resumeCommand(id, kept.hiddenParams);
  if (state === 'KILLED' || error?.code === 'DRIVER_DIED') return { nextStep: `To get its output, ${again}`, command };
  if (accepted) return { nextStep: `It has been accepted as the new level, so ${again}`, command };
  const what = error?.code === 'CHECK_FAILED' ? 'the input or the job' : 'the cause of the error';
  return { nextStep: `Mend ${what}, and ${again}`, command };
}

function keptText({ kept, tasks = [], steps = [] }: Report): string | undefined {
  // A step has counters once one of its tasks has succeeded.
  const hasWork =
    tasks.some(({ state }) => state === 'SUCCEEDED') ||
    steps.some(({ state, counters }) => state === 'SUCCEEDED' || approximate(counters, Ledger.RECORDS_READ) > 0);
  if (!kept || !hasWork) return undefined;
  const size = kept.bytes === undefined ? '' : ` (${readableBytes(kept.bytes)})`;
  return `Its finished work${size} is kept for at most ${LIMITS.keptDays} days, or until maptally prune. It is listed in ${kept.folder}.`;
}

/** A driver reports once more before it publishes. */
function mayHavePublished({ error, partOf, published, steps, tasks }: Report): boolean {
  const parts = (published?.length ? steps : tasks) ?? [];
  return (
    error?.code === 'DRIVER_DIED' && !partOf && parts.length > 0 && parts.every(({ state }) => state === 'SUCCEEDED')
  );
}

/** Undefined for an import too, since its source does not say what became of the output. A profile has none. */
export function aftermathOf(report: Report): Aftermath | undefined {
  const { id, state, kept, partOf, resumedAs, overtakenBy } = report;
  if (state === 'RUNNING' || state === 'SUCCEEDED' || isImported(report) || isProfile(report)) return undefined;
  const isUnsure = mayHavePublished(report);
  if (resumedAs) {
    const output = `${partOf ? 'Its pipeline was resumed' : 'Resumed'} as ${resumedAs.id}, which ${endingOf(resumedAs)}.`;
    const nextStep = brokeOff(resumedAs) ? 'Nothing was published. That run says what to do next.' : '';
    return { output, nextStep, run: resumedAs.id };
  }
  const output = isUnsure
    ? 'All tasks had succeeded, so the output may have been published.'
    : 'Nothing was published.';
  if (overtakenBy) {
    const nextStep = `The job was started again as ${overtakenBy.id}, which ${endingOf(overtakenBy)}.`;
    return { output, nextStep, run: overtakenBy.id };
  }
  if (partOf) return { output, nextStep: `Its pipeline, ${partOf}, says what to do next.`, run: partOf };
  if (!isUnsure) return { output, ...nextStepAfter(report), kept: keptText(report) };
  return kept
    ? {
        output,
        nextStep: 'To find out, and to publish it if it was not:',
        command: resumeCommand(id, kept.hiddenParams),
      }
    : { output, nextStep: 'Look at the time of its _SUCCESS file, or run the job again with --overwrite.' };
}
