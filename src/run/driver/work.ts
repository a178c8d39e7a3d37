import type { CounterTable } from '../../base/counters/counter-table.js';
import type { OutsideRead } from '../../base/files/outside-reads.js';
import { diagnose } from '../../tracker/analysis/findings/index.js';
import { homeFolder, ownRejectsFolder } from '../../tracker/history/home.js';
import { clearQuarantine } from '../../tracker/quarantine/quarantine.js';
import type { RunWatcher } from '../../tracker/report/events.js';
import { rejectsFileName } from '../../tracker/report/evidence.js';
import type { Failure, Finding, Measures, Report } from '../../tracker/report/report.js';
import type { TaskMemory } from '../engines/engine.js';
import type { OutputFile } from '../files/publishing/output.js';
import { assertHasRecords } from './judge-totals.js';
import type { Step } from './step.js';

/** What a work tells as it goes. `started` says that there are facts from now on. */
export type WorkWatcher = Omit<RunWatcher, 'started' | 'updated'> & { started(): void };

/** What a run does before it is judged and published: one job, or a pipeline of them. */
export interface Work {
  run(watcher: WorkWatcher): Promise<void>;
  /** If `run` or anything after it has failed: stops all that goes on, and tells the true cause. */
  explain(error: unknown): Promise<Failure>;
  /** Its share of the report. */
  facts(ended: boolean): Partial<Report> & Pick<Report, 'counters' | 'warnings'>;
  /** The totals of the winners alone. A pipeline leaves them to its steps. */
  committed?(): CounterTable;
  assertHasRecords(target: string): void;
  /** What to publish, where the committer expects it. */
  staged(): Promise<{ files: OutputFile[]; folders: readonly string[] }>;
  /** Removes the rejects that neither the last report nor a resumed run needs. */
  clearQuarantine(last: Report): void;
  findings(shown: Report, baseline: readonly Measures[]): Finding[];
}

export interface StepMemory extends TaskMemory {
  /** Hears what all the winners together have read by themselves. */
  finished(reads: readonly OutsideRead[]): void;
}

/** Those of unconfirmed attempts stay for a resumed run, unless `prune` could not find their folder. */
function rejectsToKeep({ id, partOf, rejects, tasks = [] }: Report, folder: string): { name: string }[] {
  if (!rejects && folder !== ownRejectsFolder(homeFolder(), id, partOf)) return [];
  const unconfirmed = tasks.flatMap(({ attempts }) => attempts).filter(({ state }) => state === 'UNCONFIRMED');
  return [...(rejects?.files ?? []), ...unconfirmed.map((attempt) => ({ name: rejectsFileName(attempt.id) }))];
}

export function jobWork(step: Step, memory: StepMemory | undefined): Work {
  const { state, plan } = step;
  let files: OutputFile[] | undefined;
  return {
    async run(watcher) {
      files = await step.run((event) => {
        if (event.type === 'submitted') watcher.submitted?.(event.job);
        if (event.type === 'planned') watcher.started();
        if (event.type === 'attempt-ended' && event.state === 'FAILED') watcher.attemptFailed?.(event.attempt);
      }, memory);
      memory?.finished(step.reads);
    },
    explain: (error) => step.explain(error),
    facts: (ended) => ({
      ...state.facts(ended),
      ...(files && { progress: { map: 1, reduce: Number(plan.job.reducers > 0) } }),
      warnings: state.warnings,
    }),
    committed: () => state.counters({ withRunning: false }),
    assertHasRecords: (target) => assertHasRecords(state.committed, target),
    staged: async () => ({ files: files!, folders: plan.description.outputs }),
    clearQuarantine: (last) => clearQuarantine(plan.places.rejects, rejectsToKeep(last, plan.places.rejects)),
    findings: diagnose,
  };
}
