import { Ledger } from '../../../base/counters/built-in.js';
import { emptyByCounter, getAt } from '../../../base/counters/by-counter.js';
import { addToTable, type CounterTable, sortedTable } from '../../../base/counters/counter-table.js';
import { fewAtATime } from '../../../base/files/few-at-a-time.js';
import type { OutsideRead } from '../../../base/files/outside-reads.js';
import type { AttemptEnded, PlannedTask, RunEvent } from '../../../tracker/report/events.js';
import type { Evidence } from '../../../tracker/report/evidence.js';
import { attemptId } from '../../../tracker/report/ids.js';
import type { Report } from '../../../tracker/report/report.js';
import { runOfAttempt } from '../../../tracker/report/story.js';
import type { Engine, StepPlan, TaskMemory } from '../../engines/engine.js';
import type { OutputFile } from '../../files/publishing/output.js';
import { renumberedPart } from '../../files/publishing/part-numbers.js';
import type { MapSlot } from './kept-shares.js';
import type { KeptMap } from './kept-state.js';
import type { KeptStore } from './kept-store.js';

/** Its samples and rejects belong to the run that made it, and no record is shown twice. */
function lasting({ samples: _, rejects: __, reads: ___, passedOver, ...rest }: Evidence): Evidence {
  return { ...rest, samples: [], passedOver: passedOver && { ...passedOver, samples: [] } };
}

/**
 * Stands between a step and its engine. The step hears that the kept maps have won, as they did on their own night. The engine
 * gets only those that have pairs, and their attempts do no more than carry these into the shuffle.
 */
export class KeptMaps implements Engine {
  /** The parts of all maps that have run, and of all reducers. A map's are numbered in input order. */
  parts: OutputFile[] = [];
  readonly #slots = new Map<string, MapSlot & { task: PlannedTask; rank: number }>();
  readonly #taskOf = new Map<string, string>();
  readonly #winners = new Map<string, AttemptEnded>();
  #pairs: OutputFile[] = [];
  readonly inspectMapOutput?: NonNullable<Engine['inspectMapOutput']>;

  constructor(
    private readonly engine: Engine,
    plan: StepPlan,
    slots: readonly MapSlot[],
  ) {
    for (const [rank, slot] of slots.entries())
      this.#slots.set(plan.tasks[rank]!.id, { ...slot, task: plan.tasks[rank]!, rank });
    if (engine.inspectMapOutput) this.inspectMapOutput = engine.inspectMapOutput.bind(engine);
  }

  review(plan: StepPlan): string[] {
    return this.engine.review(plan);
  }

  stop(reason: Error): Promise<void> {
    return this.engine.stop(reason);
  }

  async run(plan: StepPlan, tell: (event: RunEvent) => void, memory?: TaskMemory): Promise<OutputFile[]> {
    const tasks = plan.tasks.filter(({ kept }) => !kept || kept.pairs);
    const hear = (event: RunEvent): void => {
      if (event.type === 'attempt-started') this.#taskOf.set(event.attempt, event.task);
      const task = 'attempt' in event ? this.#taskOf.get(event.attempt) : undefined;
      if (task && this.#slots.get(task)?.earlier) return;
      if (event.type === 'attempt-ended' && event.state === 'SUCCEEDED') this.#winners.set(task!, event);
      else if (event.type === 'attempt-ended' && this.#winners.get(task!)?.attempt === event.attempt)
        this.#winners.delete(task!);
      if (event.type !== 'planned') return tell(event);
      tell({ ...event, tasks: plan.tasks });
      for (const told of this.#earlierEvents()) tell(told);
    };
    const files = await this.engine.run({ ...plan, tasks }, hear, memory);
    // A result that no task owns would be missing from all later nights.
    const ids = new Set(plan.tasks.map(({ id }) => id));
    const stray = files.find(({ made }) => !ids.has(made!.task));
    if (stray) throw new Error(`No task of this run has made ${stray.path}.`);
    this.#pairs = files.filter(({ made }) => made!.ends);
    this.parts = files.flatMap((file) => {
      const slot = this.#slots.get(file.made!.task);
      return file.made!.ends ? [] : { ...file, name: slot ? renumberedPart(file.name, slot.rank) : file.name };
    });
    return this.parts;
  }

  /** What the maps that have run have added to the counters. */
  get added(): CounterTable {
    const table: CounterTable = emptyByCounter();
    for (const [task, { counters = {} }] of this.#winners)
      if (this.#slots.has(task)) addToTable(table, counters, 'map');
    return sortedTable(table);
  }

  /** The runs that have the rejects of the kept maps. */
  get rejectedEarlier(): Report['rejectedEarlier'] {
    const byRun = new Map<string, number>();
    for (const { earlier } of this.#slots.values()) {
      const records = Number(getAt(earlier?.counters ?? {}, Ledger.RECORDS_QUARANTINED) ?? 0);
      if (records > 0)
        byRun.set(runOfAttempt(earlier!.attempt), (byRun.get(runOfAttempt(earlier!.attempt)) ?? 0) + records);
    }
    return Array.from(byRun, ([run, records]) => ({ run, records })).sort((a, b) => (a.run < b.run ? 1 : -1));
  }

  /** What those of them whose results are kept have read by themselves. */
  get reads(): OutsideRead[] {
    return [...this.#winners].flatMap(
      ([task, { evidence }]) => (this.#slots.get(task)?.allotment.share && evidence?.reads) || [],
    );
  }

  /** The attempts whose work is not kept, and so will be done again. */
  get passingAttempts(): string[] {
    return [...this.#winners].flatMap(([task, { attempt }]) => (this.#slots.get(task)?.allotment.share ? [] : attempt));
  }

  /** Adds the results of the maps that have run to their shares. Returns the map of each rank, if its results are kept. */
  async keep(store: KeptStore, { copiesParts }: { copiesParts: boolean }): Promise<(KeptMap | undefined)[]> {
    const filesOf = new Map<string, OutputFile[]>();
    for (const file of [...this.#pairs, ...this.parts])
      if (!filesOf.get(file.made!.task)?.push(file)) filesOf.set(file.made!.task, [file]);
    const slots = [...this.#slots.values()];
    const maps = await fewAtATime(slots, async ({ task, earlier, allotment }): Promise<KeptMap | undefined> => {
      if (earlier || !allotment.share) return earlier;
      const { attempt, counters, evidence } = this.#winners.get(task.id)!;
      const { file: _, version: __, ...piece } = task.split![0]!;
      const map: KeptMap = { attempt, piece, counters: counters!, evidence: lasting(evidence!), parts: [] };
      for (const { path, name, made } of filesOf.get(task.id) ?? []) {
        const { bytes, sha256, ends } = made!;
        if (ends) map.pairs = { ...(await store.add(path, made)), ends };
        else map.parts.push({ name, bytes, sha256, copy: copiesParts ? await store.add(path, made) : undefined });
      }
      return map;
    });
    for (const [rank, { earlier, allotment }] of slots.entries()) if (!earlier) allotment.share?.maps.push(maps[rank]!);
    return maps;
  }

  *#earlierEvents(): Generator<RunEvent> {
    for (const [task, { earlier }] of this.#slots) {
      if (!earlier) continue;
      const [attempt, at] = [attemptId(task, 0), Date.now()];
      yield { type: 'attempt-started', task, attempt, at, doneBy: earlier.attempt };
      yield {
        type: 'attempt-ended',
        attempt,
        at,
        state: 'SUCCEEDED',
        counters: earlier.counters,
        evidence: earlier.evidence,
      };
    }
  }
}
