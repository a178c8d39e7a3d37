import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { linkOrCopy } from '../../../base/files/local-file-system.js';
import type { OutsideRead } from '../../../base/files/outside-reads.js';
import { isUrl } from '../../../base/files/paths.js';
import type { KeptEntry, KeptFile } from '../../../tracker/history/kept-work.js';
import type { PlannedTask } from '../../../tracker/report/events.js';
import { rejectsFileName } from '../../../tracker/report/evidence.js';
import type { AttemptSpec, Outcome } from '../../attempt/spec.js';
import type { StepPlan, TaskMemory } from '../../engines/engine.js';
import { keyOf } from '../fingerprint.js';
import type { StepMemory } from '../work.js';
import type { Journal } from './journal.js';

interface Winner {
  attempt: string;
  outcome: Outcome;
  rejects: string | undefined;
  /** The key of what its code has read by itself. */
  reads: string | undefined;
}

interface MemoryOptions {
  /** Of all that the step's tasks have in common. */
  fingerprint: string;
  versionOf(file: string): string | undefined;
  /** Where parts go that cannot move to the history's disk. */
  nearParts: string;
}

const withReads = (outcome: Outcome, reads: OutsideRead[] | undefined): Outcome => ({
  ...outcome,
  evidence: outcome.evidence && { ...outcome.evidence, reads },
});

/** A map is known by its input. A reducer is known by the very attempts that it has read, since a map need not repeat itself. */
export class RememberedTasks implements StepMemory {
  readonly #mapWinners = new Map<PlannedTask, string>();
  /** The attempts whose work the journal has. */
  readonly #known = new Set<string>();

  constructor(
    private readonly journal: Journal,
    private readonly plan: StepPlan,
    private readonly options: MemoryOptions,
  ) {}

  recall(): ReturnType<TaskMemory['recall']> {
    const { tasks } = this.plan;
    const found = new Map<PlannedTask, KeptEntry<Winner>>();
    const isThere = (file: KeptFile): boolean => this.journal.locate(file) !== undefined;
    for (const task of tasks) {
      const entry = this.journal.recall<Winner>(this.#keyOf(task));
      if (!entry?.files.every((file) => file.isChecked || isThere(file))) continue;
      if (entry.value.reads && !this.journal.reads.recall(entry.value.reads)) continue;
      found.set(task, entry);
      if (task.phase === 'map') this.#mapWinners.set(task, entry.value.attempt);
    }
    // A map's sorted file is needed only if a reducer is left. If one map runs again, so do all reducers.
    const usable = [...found].filter(([, { files }]) => found.size === tasks.length || files.every(isThere));
    const hasAllMaps = usable.filter(([{ phase }]) => phase === 'map').length === tasks.length - this.plan.job.reducers;
    return usable
      .filter(([{ phase }]) => phase === 'map' || hasAllMaps)
      .map(([task, entry]) => ({ task, doneBy: entry.value.attempt, restore: (spec) => this.#restore(entry, spec) }));
  }

  remember({ id, task, places }: AttemptSpec, outcome: Outcome): void {
    if (this.#known.has(id)) return;
    this.#known.add(id);
    if (task.phase === 'map') this.#mapWinners.set(task, id);
    const { sorted, files = [], evidence } = outcome;
    if (files.some(({ path }) => isUrl(path))) return;
    const rejects = evidence?.rejects && join(places.rejects, rejectsFileName(id));
    const kept = (path: string | undefined, how?: Partial<KeptFile>): KeptFile[] =>
      path ? [{ path, bytes: statSync(path).size, ...how }] : [];
    const reads = evidence?.reads && keyOf(evidence.reads);
    if (reads) this.journal.reads.note(reads, evidence.reads!);
    this.journal.note(() => ({
      key: this.#keyOf(task),
      value: { attempt: id, outcome: withReads(outcome, undefined), rejects, reads } satisfies Winner,
      files: [
        ...kept(sorted?.path, { nearby: this.journal.request.places.temporary, isChecked: true }),
        ...kept(rejects),
        ...files.flatMap(({ path }) => kept(path, { nearby: this.options.nearParts })),
      ],
    }));
  }

  finished(reads: readonly OutsideRead[]): void {
    this.journal.reads.note(this.plan.id, reads);
  }

  #keyOf(task: PlannedTask): string {
    const { fingerprint, versionOf } = this.options;
    const { id: _, ...own } = task;
    const input =
      task.split?.map(({ file }) => versionOf(file)) ?? this.plan.tasks.map((map) => this.#mapWinners.get(map));
    return keyOf(fingerprint, own, task.kept ? [] : input);
  }

  /** The kept files stay where they are, in case this run fails too. */
  #restore(
    { value: { outcome, rejects, reads }, files: kept }: KeptEntry<Winner>,
    { id, task, places }: AttemptSpec,
  ): Outcome {
    const now = new Map(kept.map((file) => [file.path, this.journal.locate(file)]));
    const linked = (path: string, to: string): string => {
      const from = now.get(path);
      if (from) linkOrCopy(from, to);
      return to;
    };
    this.#known.add(id);
    if (rejects) {
      mkdirSync(places.rejects, { recursive: true, mode: 0o700 });
      linked(rejects, join(places.rejects, rejectsFileName(id)));
    }
    const { sorted, files = [] } = outcome;
    return {
      ...withReads(outcome, reads === undefined ? undefined : this.journal.reads.recall(reads)),
      sorted: sorted && { ...sorted, path: linked(sorted.path, join(places.scratch, 'sorted-0')) },
      files: files.map((file, at) => ({
        ...file,
        path: linked(file.path, join(places.staging, `${id}.${at}`)),
        made: file.made && { ...file.made, task: task.id },
      })),
    };
  }
}
