import { printable, quote } from '../../base/text/printable.js';
import { plural } from '../../base/text/units.js';
import { counterBlock } from '../../hadoop/logs/counter-block.js';
import type { RunWatcher } from '../report/events.js';
import { nightSentences } from '../report/night.js';
import type { ClusterJob, Report, StepReport } from '../report/report.js';
import { judgedChecks } from '../report/report.js';
import { NOTHING_NEW } from '../report/trust.js';
import { causeLine, failureText } from './failure-text.js';
import { type ProgressDisplay, progressDisplay } from './progress-display.js';
import { stepEndedLine } from './steps-text.js';
import { aftermathLines, checkLines, maskLine, standingLines, verdictLines, warningLine } from './verdict-text.js';

/** More than Hadoop allows in a whole job, so that no job that could run there is ever shortened. */
const MOST_COUNTERS_PER_GROUP = 120;

function endLine({ id, state, error }: Report): string {
  if (!error) return `Job ${id} completed successfully`;
  return `Job ${id} failed with state ${state} due to: ${error.code}`;
}

function counterLines(report: Report): string[] {
  const { text, hidden } = counterBlock(report.counters, MOST_COUNTERS_PER_GROUP);
  const notes = [...hidden].map(
    ([group, count]) => `The group ${printable(quote(group))} has ${plural(count, 'more counter')}.`,
  );
  if (hidden.size > 0) notes.push(`  See them all with: maptally show ${report.id}`);
  return [text, '', ...notes, ...standingLines(report)];
}

/** Tells a person about a run, on standard error, in lines that tools which read Hadoop's logs can read too. */
export class RunConsole implements RunWatcher {
  readonly #progress: ProgressDisplay | undefined;
  #warned = 0;
  #started = false;

  /** `brief` is for a command that prints its own result: it leaves only the progress, the checks and what went wrong. */
  constructor(private readonly options: { brief?: boolean; quiet?: boolean | undefined; stack?: boolean | undefined }) {
    const isSilent = options.quiet || (options.brief && !process.stderr.isTTY);
    this.#progress = isSilent ? undefined : progressDisplay(process.stderr);
  }

  submitted({ id, trackingUrl }: ClusterJob): void {
    if (this.#progress) this.#print([printable(`Submitted to Hadoop as ${id}: ${trackingUrl}`)]);
  }

  started(report: Report): void {
    this.#started = true;
    this.#warn(report);
    if (!this.#progress || this.options.brief) return;
    this.#print([
      `Running job: ${report.id}`,
      ...(report.steps ? [] : [`Job ${report.id} running in uber mode : ${report.uber}`]),
    ]);
    this.#progress.show(report);
  }

  updated(report: Report): void {
    this.#warn(report);
    if (this.#started) this.#progress?.show(report);
  }

  attemptFailed(attempt: string): void {
    if (this.#progress) this.#print([`Task Id : ${attempt}, Status : FAILED`]);
  }

  stepEnded(step: StepReport): void {
    if (this.#progress) this.#print([stepEndedLine(step)]);
  }

  ended(report: Report): void {
    const { error } = report;
    if (this.options.brief) {
      this.#progress?.clear();
      const shown = judgedChecks(report).filter(({ passed }) => !passed || !this.options.quiet);
      this.#print(shown.flatMap((check) => checkLines(check, report)));
      // The command gives the cause, below its result.
      if (error?.code === 'CHECK_FAILED') return;
    } else if (this.#progress && this.#started) {
      this.#progress.show(report);
      this.#print([endLine(report), ...counterLines(report), ...verdictLines(report)]);
    } else if (this.#progress && report.nothingNew) {
      this.#print([
        NOTHING_NEW,
        ...nightSentences(report),
        ...report.checks.flatMap((check) => checkLines(check, report)),
      ]);
    } else if (error?.code === 'CHECK_FAILED') {
      if (report.nothingNew) this.#print([NOTHING_NEW]);
      this.#print(report.checks.flatMap((check) => (check.passed ? [] : checkLines(check, report))));
    }
    this.#warn(report);
    if (!error) return;
    const aftermath = aftermathLines(report);
    const lines =
      error.code === 'CHECK_FAILED'
        ? [`Error: A check failed. ${error.advice ?? ''}`.trim(), ...aftermath]
        : [`Error: ${failureText(error, this.options.stack)}`, ...(this.#started || report.kept ? aftermath : [])];
    if (report.privateFolder) lines.push(maskLine(report));
    // A scheduler's mail may show only the last line.
    const isCauseLast = !lines.join('\n').includes('\n') || (!this.#started && process.stderr.isTTY);
    this.#print(isCauseLast ? lines : [...lines, causeLine(error)]);
  }

  #warn({ warnings }: Report): void {
    this.#print(warnings.slice(this.#warned).map(warningLine));
    this.#warned = warnings.length;
  }

  #print(lines: string[]): void {
    if (lines.length === 0) return;
    this.#progress?.clear();
    process.stderr.write(`${lines.join('\n')}\n`);
  }
}
