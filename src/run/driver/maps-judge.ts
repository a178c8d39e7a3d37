import { join } from 'node:path';
import { misuse } from '../../base/errors/maptally-error.js';
import { phrase, plain } from '../../base/text/phrase.js';
import type { RunEvent } from '../../tracker/report/events.js';
import type { FieldsFound } from '../../tracker/report/evidence.js';
import type { Engine, StepPlan } from '../engines/engine.js';
import { addFieldsFound, assertNoneRenamed } from '../formats/absent-fields.js';
import { assertKeysMatch, type Doubt } from '../shuffle/key-census/compare-inputs.js';
import { KeyCensus } from '../shuffle/key-census/key-census.js';

/** Judges what only all maps together can show, as soon as the last has ended: their keys, and their values' fields. */
export class MapsJudge {
  /** The input of each map that has not yet succeeded. */
  readonly #waiting: Map<string, string>;
  readonly #taskOf = new Map<string, string>();
  readonly #censuses: Map<string, KeyCensus>;
  readonly #fields: FieldsFound = {};
  /** By input and file. */
  readonly #schemaFields = new Map<string, { file: string; found: FieldsFound }>();

  constructor(
    private readonly plan: StepPlan,
    private readonly engine: Engine,
  ) {
    this.#waiting = new Map(plan.tasks.filter(({ phase }) => phase === 'map').map(({ id, input = '' }) => [id, input]));
    this.#censuses = new Map(Object.keys(plan.description.inputs).map((input) => [input, new KeyCensus()]));
  }

  hear(event: RunEvent): void {
    if (event.type === 'attempt-started') this.#taskOf.set(event.attempt, event.task);
    if (event.type !== 'attempt-ended' || event.state !== 'SUCCEEDED') return;
    const task = this.#taskOf.get(event.attempt)!;
    const census = this.#censuses.get(this.#waiting.get(task)!);
    if (!census) return;
    const { keys, fields = {}, schemaFields } = event.evidence ?? {};
    if (keys) census.addPacked(keys);
    addFieldsFound(this.#fields, fields);
    if (schemaFields) {
      const id = `${this.#waiting.get(task)} ${schemaFields.file}`;
      const found = addFieldsFound(this.#schemaFields.get(id)?.found ?? {}, schemaFields.found);
      this.#schemaFields.set(id, { ...schemaFields, found });
    }
    this.#waiting.delete(task);
    if (this.#waiting.size === 0) this.#judge();
  }

  #compareAllKeys(doubt: Doubt): void {
    const { tasks, description, places } = this.plan;
    if (!this.engine.inspectMapOutput) throw doubt.refusal;
    this.engine.inspectMapOutput(async (files, signal) => {
      const { assertNoTwinsInAll } = await import('../shuffle/key-census/all-keys.js');
      const maps = files.map((file, at) => ({ input: tasks[at]!.input!, file }));
      const scratchPath = join(places.scratch, 'keys');
      await assertNoTwinsInAll(doubt, { maps, groupPrefix: description.groupPrefix, scratchPath, signal });
    });
  }

  #judge(): void {
    for (const { file, found } of this.#schemaFields.values()) assertNoneRenamed(file, found);
    const doubt = assertKeysMatch(this.#censuses, this.plan.description.joins === true);
    if (doubt) this.#compareAllKeys(doubt);
    for (const [label, alike] of Object.entries(this.#fields)) {
      if (alike === true) continue;
      throw misuse(
        phrase`No value had the field of ${plain(label)}. Did you mean ${plain(alike)}?`,
        phrase`If the field may be missing from all values, emit it as null.`,
      );
    }
  }
}
