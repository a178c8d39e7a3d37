import { FileInputFormatCounter, isUserGroup, TaskCounter } from '../../base/counters/built-in.js';
import { entriesOf } from '../../base/counters/by-counter.js';
import { approximate } from '../../base/counters/counter-table.js';
import { grouped, plural, readableBytes, readableDuration } from '../../base/text/units.js';
import { countTasks, type Report, type StepReport } from '../report/report.js';
import { recordsTakenIn, stepLabel } from '../report/steps.js';
import { shortLabel } from './verdict-text.js';

const BAR_CELLS = 24;
const LEADING_COUNTERS = 5;
const MOST_STEPS = 4;
const PLAIN_LINE_MS = 1000;

export interface ProgressDisplay {
  show(report: Report): void;
  /** Makes room for ordinary lines. */
  clear(): void;
}

function progressLine({ progress }: Report): string {
  return ` map ${Math.floor(100 * (progress?.map ?? 0))}% reduce ${Math.floor(100 * (progress?.reduce ?? 0))}%`;
}

/** Hadoop's own progress lines, for a log. */
class PlainProgress implements ProgressDisplay {
  #last = '';
  #lastAt = 0;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  show(report: Report): void {
    const line = progressLine(report);
    if (line === this.#last || (report.state === 'RUNNING' && Date.now() - this.#lastAt < PLAIN_LINE_MS)) return;
    this.stream.write(`${line}\n`);
    [this.#last, this.#lastAt] = [line, Date.now()];
  }

  clear(): void {}
}

function bar(label: string, share: number): string {
  const filled = Math.floor(share * BAR_CELLS);
  return `${label.padEnd(7)}${'█'.repeat(filled)}${'░'.repeat(BAR_CELLS - filled)} ${String(Math.floor(100 * share)).padStart(3)}%`;
}

function bars({ progress, tasks }: Pick<StepReport, 'progress' | 'tasks'>): string[] {
  return [bar('map', progress?.map ?? 0), ...(tasks?.reduce.total ? [bar('reduce', progress?.reduce ?? 0)] : [])];
}

/** A pipeline has those of each step that is under way. */
function barLines({ progress, tasks = [], steps }: Report): string[] {
  if (!steps) return bars({ progress, tasks: countTasks(tasks) });
  const running = steps.filter(({ state }) => state === 'RUNNING').slice(0, MOST_STEPS);
  return running.flatMap((step) => bars(step).map((line) => `${line}  ${stepLabel(step)}`));
}

function liveLines(report: Report): string[] {
  const { counters, startedAt } = report;
  const milliseconds = Math.max(Date.now() - startedAt!, 1);
  const perSecond = (amount: number): number => Math.round((1000 * amount) / milliseconds);
  const records = approximate(counters, TaskCounter.MAP_INPUT_RECORDS);
  const rate = `${grouped(perSecond(records))} records/s, ${readableBytes(perSecond(approximate(counters, FileInputFormatCounter.BYTES_READ)))}/s`;
  const leaders = [...entriesOf(counters)]
    .filter(([{ group }]) => isUserGroup(group))
    .sort(([, a], [, b]) => Number(b.total) - Number(a.total))
    .slice(0, LEADING_COUNTERS);
  return [
    ...barLines(report),
    `${plural(recordsTakenIn(report) ?? 0, 'record')} after ${readableDuration(milliseconds)} (provisional), ${rate}`,
    ...leaders.map(([counter, { total }]) => `${grouped(total).padStart(15)}  ${shortLabel(counter)}`),
  ];
}

/** Bars that are drawn over again in place. */
class TerminalProgress implements ProgressDisplay {
  #height = 0;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  show(report: Report): void {
    this.clear();
    if (report.state !== 'RUNNING') return void this.stream.write(`${progressLine(report)}\n`);
    const lines = liveLines(report);
    // Wrapping is off meanwhile, so each line takes one row however wide its characters are.
    this.stream.write(`\x1b[?7l${lines.join('\n')}\n\x1b[?7h`);
    this.#height = lines.length;
  }

  clear(): void {
    if (this.#height > 0) this.stream.write(`\x1b[${this.#height}F\x1b[J`);
    this.#height = 0;
  }
}

export function progressDisplay(stream: NodeJS.WriteStream): ProgressDisplay {
  return stream.isTTY && process.env.TERM !== 'dumb' ? new TerminalProgress(stream) : new PlainProgress(stream);
}
