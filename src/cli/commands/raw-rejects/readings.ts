import { type MaptallyError, usageError } from '../../../base/errors/maptally-error.js';
import { printable } from '../../../base/text/printable.js';
import type { QuarantinedRecord } from '../../../tracker/quarantine/quarantine.js';
import type { Report, StepReport } from '../../../tracker/report/report.js';
import { stepLabel } from '../../../tracker/report/steps.js';

const readsFiles = ({ sources }: StepReport): boolean => sources.some(({ step, isSideFile }) => !step && !isSideFile);

const placeOf = ({ origin, offset }: QuarantinedRecord): string => `${offset} ${origin.file}`;

/** Knows how often a run has read each file from outside, so that a mended record is not taken in twice. */
export class Readings {
  /** By a file's shown path: the step, or the job, of each input that has it. */
  readonly #readers = new Map<string, Pick<StepReport, 'id'>[]>();
  readonly #steps: ReadonlyMap<string, StepReport>;

  /** `folder` is the quarantine of a run that is not in the history. */
  constructor(
    private readonly report: Report,
    private readonly folder: string | undefined,
    reportOfStep: (id: string) => Report | undefined,
  ) {
    this.#steps = new Map(report.steps?.map((step) => [step.id, step]));
    for (const reader of report.steps?.filter(readsFiles) ?? [report]) {
      const { inputs = [] } = report.steps ? (reportOfStep(reader.id) ?? {}) : report;
      for (const { path, alreadyCounted } of inputs) {
        // In a pipeline, what is counted without a first reading is a step's output.
        if (!this.#readers.has(path) && !(report.steps && alreadyCounted)) this.#readers.set(path, []);
        this.#readers.get(path)?.push(reader);
      }
    }
  }

  /** Whether some file was read more than once. */
  get overlap(): boolean {
    return [...this.#readers.values()].some((readers) => readers.length > 1);
  }

  *onceEach(records: Iterable<QuarantinedRecord>): Generator<QuarantinedRecord> {
    const seen = new Set<string>();
    for (const record of records) {
      if (this.#readersOf(record).length > 1) {
        if (seen.has(placeOf(record))) continue;
        seen.add(placeOf(record));
      }
      yield record;
    }
  }

  /** A whole pipeline can read a record again only if it is from outside, and all steps that read it have set it aside. */
  assertFitForPipeline(chosen: Iterable<QuarantinedRecord>, all: Iterable<QuarantinedRecord>): void {
    if (!this.report.steps) return;
    const setAside = new Set<string>();
    if (this.overlap)
      for (const record of all)
        if (this.#readersOf(record).length > 1) setAside.add(`${this.#stepOf(record).id} ${placeOf(record)}`);
    for (const record of chosen) {
      const [step, readers] = [this.#stepOf(record), this.#readersOf(record)];
      const isFirstReading = record.origin.file !== undefined && !record.keptIn.alreadyCounted && readsFiles(step);
      if (readers.length === 0 && !isFirstReading) throw this.#refusal(step, 'that the pipeline has made itself');
      const other = readers.find(({ id }) => id !== step.id && !setAside.has(`${id} ${placeOf(record)}`));
      if (other) throw this.#refusal(step, `that ${stepLabel(this.#steps.get(other.id)!)} has not set aside`);
    }
  }

  #readersOf({ origin: { file }, names }: QuarantinedRecord): readonly Pick<StepReport, 'id'>[] {
    return (file !== undefined && this.#readers.get(names.path(file))) || [];
  }

  #stepOf({ keptIn: { name } }: QuarantinedRecord): StepReport {
    return this.#steps.get(name.slice(0, name.indexOf('/')))!;
  }

  #refusal(step: StepReport, which: string): MaptallyError {
    const run = this.folder === undefined ? step.id : `${this.folder}/${step.id}`;
    return usageError(
      printable(`The step ${stepLabel(step)} has rejects ${which}, so the whole pipeline must not read them again.`),
      `Print one step's at a time, by RUN/STEP or by its id: maptally rejects ${printable(run)} --raw`,
    );
  }
}
