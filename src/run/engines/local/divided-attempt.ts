import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { TaskCounter } from '../../../base/counters/built-in.js';
import { getAt } from '../../../base/counters/by-counter.js';
import { isUrl } from '../../../base/files/paths.js';
import { toFailure } from '../../../tracker/report/failure.js';
import type { AttemptSpec, Outcome, Progress } from '../../attempt/spec.js';
import type { Segment } from '../../shuffle/spilling/sorted-file.js';
import type { DiskWork } from './disk-work.js';
import { joinCounters, joinOutcomes, rejectsPathOf } from './join-ranges.js';
import { type AttemptObserver, type AttemptOptions, type LaunchedAttempt, RunningAttempt } from './running-attempt.js';

/**
 * A reducer's attempt that gives ranges of its keys to several workers. To the task board and the report it is one attempt.
 * Where one worker might have failed in another way than the ranges do, one worker starts over, so errors never depend on them.
 */
export class DividedAttempt implements LaunchedAttempt {
  readonly startedAt = Date.now();
  finishedAt: number | undefined;
  readonly #ranges: RunningAttempt[];
  /** The ranges, or the one worker that has taken their place. */
  #workers: RunningAttempt[];
  #segments: Segment[];
  readonly #latest: Progress[] = [];
  readonly #outcomes: (Outcome | undefined)[];
  #joining: Promise<void> | undefined;

  constructor(
    readonly spec: AttemptSpec,
    ranges: Segment[][],
    private readonly options: AttemptOptions & { disk: DiskWork },
    private readonly observer: AttemptObserver,
  ) {
    this.#segments = spec.segments.splice(0);
    this.#outcomes = ranges.map(() => undefined);
    const folders = ranges.map((_, index) => join(spec.places.scratch, `range-${index}`));
    this.#workers = this.#ranges = ranges.map((segments, index) => {
      const places = { ...spec.places, scratch: folders[index]! };
      mkdirSync(places.scratch);
      return new RunningAttempt({ ...spec, places, segments, range: { index, folders } }, options, {
        logged: observer.logged,
        progressed: (progress) => this.#progressed(index, progress),
        ended: (outcome) => this.#ended(index, outcome),
      });
    });
  }

  get progress(): number {
    return this.#workers.reduce((all, { progress }) => all + progress, 0) / this.#workers.length;
  }

  get writing(): string[] {
    const finished = (this.#outcomes[0]?.files ?? []).map(({ path }) => path).filter((path) => !isUrl(path));
    return [...finished, ...this.#workers.flatMap(({ writing, spec }) => [...writing, rejectsPathOf(spec)])];
  }

  get gone(): Promise<void> {
    return Promise.all([this.#joining, ...[...this.#ranges, ...this.#workers].map(({ gone }) => gone)]).then(() => {});
  }

  get silentMs(): number {
    const [first = 0, ...others] = this.#workers.flatMap((each) =>
      each.finishedAt === undefined ? each.silentMs : [],
    );
    return Math.min(first, ...others);
  }

  waited(milliseconds: number, timeoutMs: number): void {
    for (const worker of this.#workers) if (worker.finishedAt === undefined) worker.waited(milliseconds, timeoutMs);
  }

  kill(): void {
    this.finishedAt ??= Date.now();
    this.#killWorkers();
  }

  #killWorkers(): void {
    for (const worker of this.#workers) if (worker.finishedAt === undefined) worker.kill();
  }

  #progressed(index: number, progress: Progress): void {
    this.#latest[index] = { ...progress, counters: progress.counters ?? this.#latest[index]?.counters };
    const counters = progress.counters && joinCounters(this.#latest.map(({ counters }) => counters));
    this.observer.progressed({ progress: this.progress, counters, writing: progress.writing ?? [] });
  }

  #ended(index: number, outcome: Outcome): void {
    this.#outcomes[index] = outcome;
    const { error, evidence } = outcome;
    if (error) this.#killWorkers();
    const hasCrashed = !evidence;
    if (hasCrashed) return this.#end(outcome);
    // The first range meets its errors as one worker would, but for a limit that it passes with the others' records.
    if (error) return index === 0 && error.code !== 'LIMIT_EXCEEDED' ? this.#join(1) : this.#startOver();
    if (index === 0) return this.#skipsTooMuch() ? this.#startOver() : this.#join(this.#ranges.length);
    if (this.#outcomes.slice(1).every(Boolean)) this.#ranges[0]!.tellRangesEnded();
  }

  #skipsTooMuch(): boolean {
    const { skip } = this.spec;
    const counters = joinCounters(this.#outcomes.map((outcome) => outcome!.counters));
    return (
      skip !== undefined && 'count' in skip && (getAt(counters, TaskCounter.REDUCE_SKIPPED_RECORDS) ?? 0) > skip.count
    );
  }

  #join(count: number): void {
    const ended = this.#ranges.slice(0, count).map(({ spec }, index) => ({ spec, outcome: this.#outcomes[index]! }));
    this.#joining = joinOutcomes(ended, rejectsPathOf(this.spec))
      .catch((error: unknown): Outcome => ({ error: { ...toFailure(error), attempt: this.spec.id } }))
      .then((joined) => this.#end(joined));
    this.#clearRanges();
  }

  #startOver(): void {
    this.#clearRanges(this.writing);
    const ended = (outcome: Outcome): void => this.#end(outcome);
    const spec = { ...this.spec, segments: this.#segments };
    try {
      this.#workers = [new RunningAttempt(spec, this.options, { ...this.observer, ended })];
    } catch (error) {
      this.options.pool.fail(error);
    }
  }

  #clearRanges(outputs: readonly string[] = []): void {
    const own = this.#ranges.flatMap(({ spec }) => [spec.places.scratch, rejectsPathOf(spec)]);
    this.options.disk.remove([...outputs, ...own], this.gone);
  }

  #end(outcome: Outcome): void {
    if (this.finishedAt !== undefined) return;
    this.finishedAt = Date.now();
    // The driver keeps a winner to the end.
    this.#segments = [];
    this.observer.ended(outcome);
  }
}
