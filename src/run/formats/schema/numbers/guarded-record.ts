import { unreadableInput } from '../../../../base/errors/maptally-error.js';
import { phrase, quoted } from '../../../../base/text/phrase.js';
import { optionsThatRead } from '../../csv/rows/number-parser.js';
import type { SchemaIssue } from '../schema.js';
import type { CellReadings } from './cell-readings.js';
import type { DoubtfulCell } from './doubtful-cells.js';
import { withWrittenTexts } from './kept-texts.js';
import { type Change, changed, leafName, leavesOf, valueAt, watchReads } from './places.js';
import type { Outcome, Run, Runs } from './runs.js';
import { blames, type Finding, isAbout } from './trial.js';

function issueOf({ kind, path, written, part }: DoubtfulCell, isCsv: boolean, isDate: boolean): SchemaIssue {
  if (isDate) return { path, message: 'It is null, which is no date; to allow that, use nullable()' };
  if (kind === 'empty' && part)
    return { path, message: 'A field is empty, and would become 0; if that is meant, write Number(field) || 0' };
  if (kind === 'empty')
    return { path, message: `It is ${written === null ? 'null' : 'empty'}; to count it as 0, use default(0)` };
  if (kind === 'large') return { path, message: 'A number would round it; take it as a bigint or as text' };
  const options = isCsv ? optionsThatRead(String(written).trim()).join(' or ') : '';
  return { path, message: `It is not a number${options && `; to read it, use ${options}`}` };
}

const oneNumberOrTwo = ({ path, written }: DoubtfulCell): Error =>
  unreadableInput(
    phrase`The field ${quoted(String(path[0]))} holds ${quoted(String(written))}, which may be one number or two, and the schema takes only its first digits.`,
    phrase`If those are meant, write Number(text.split(/\\D/)[0]). If it is one number, remove its marks in the schema, or give csv() its thousands.`,
  );

/**
 * One record with doubtful cells on its way through a schema. Where the schema reads such a cell as a number, an empty
 * one is left out, one with marks is respelled, and any other fails. Where it does not, it gets the cell as it was written.
 */
export class GuardedRecord {
  /** What the schema gets in place of what was written. Undefined leaves a cell out. */
  readonly #changes = new Map<DoubtfulCell, unknown>();
  #unsettled: readonly DoubtfulCell[];
  readonly #misread: DoubtfulCell[] = [];
  /** The cells that are left out, with what they would have gone into. */
  readonly #leaves: [cell: DoubtfulCell, finding: Finding | undefined][] = [];
  #hasChanged = false;

  /** CSV cannot tell an empty cell from a missing one. */
  constructor(
    private readonly record: unknown,
    cells: readonly DoubtfulCell[],
    private readonly options: { readings: CellReadings; isCsv: boolean },
  ) {
    this.#unsettled = cells;
    for (const cell of cells) if (cell.kind === 'marked') this.#changes.set(cell, cell.respelled);
  }

  *judge(): Runs<Outcome> {
    const { record, options } = this;
    for (let hasPassed = false; ; ) {
      const changes: Change[] = [...this.#changes];
      const given = changed(record, changes);
      // A field that the schema never reads needs no trial, so those that it has had no use for are watched.
      const idle = this.#unsettled.filter(({ path }) => options.readings.idleFields.has(path[0] as string));
      const unread = idle.length > 0 ? watchReads(given, idle) : undefined;
      const outcome = yield given;
      const run: Run = {
        outcome,
        with: (more) => changed(record, [...changes, ...more]),
        isRespelled: (cell) => this.#changes.has(cell),
      };
      this.#hasChanged = false;
      const read = unread ? this.#unsettled.filter(({ path }) => !unread.has(path[0]!)) : this.#unsettled;
      if (outcome.issues) yield* this.#answerRefusal(read, run);
      else if (read.length > 0) this.#settle(read, yield* options.readings.numbersAmong(read, run, record));
      if (!this.#hasChanged) {
        const last = this.#finish(outcome, hasPassed);
        if (last.issues || !options.isCsv) return last;
        return { value: yield* withWrittenTexts(last.value, [...this.#changes.keys()], run) };
      }
      hasPassed ||= !outcome.issues;
    }
  }

  /** Whether the schema has last got something else than what was written, or nothing. */
  changes(cell: DoubtfulCell): boolean {
    return this.#changes.has(cell);
  }

  *#answerRefusal(cells: readonly DoubtfulCell[], run: Run): Runs<void> {
    const { outcome } = run;
    const toTry: DoubtfulCell[] = [];
    for (const cell of cells) {
      // The fields of a line have no counters of their own.
      if (cell.part && cell.path.length === 0) continue;
      const isBlamed = blames(outcome, cell.path);
      const isNamed = isBlamed && outcome.issues!.some((issue) => issue.path?.length && isAbout(issue, cell.path));
      if (cell.kind === 'empty' && isNamed && this.options.isCsv) this.#mend(cell);
      else if (cell.kind === 'marked' && isBlamed) {
        // It may want the text. If it refuses that too, its complaint about the number says more.
        if (run.isRespelled(cell)) this.#restore(cell);
        else this.#mend(cell);
      } else if (cell.kind === 'ambiguous' ? isBlamed : cell.kind !== 'marked') toTry.push(cell);
    }
    // The record fails anyway, but each of its fields that does is counted.
    if (this.#hasChanged) return;
    const numbers = yield* this.options.readings.numbersAmong(toTry, run, this.record);
    for (const [cell, finding] of numbers) this.#mend(cell, finding);
  }

  #settle(cells: readonly DoubtfulCell[], numbers: Map<DoubtfulCell, Finding>): void {
    // The others stay in doubt, since the schema may turn to them in place of a cell that is left out.
    this.#unsettled = this.#unsettled.filter(
      (cell) => !numbers.has(cell) && !(cell.kind === 'marked' && cells.includes(cell)),
    );
    for (const cell of cells) {
      if (numbers.has(cell)) this.#mend(cell, numbers.get(cell));
      else if (this.#changes.has(cell)) this.#restore(cell);
    }
  }

  #restore(cell: DoubtfulCell): void {
    this.#changes.delete(cell);
    this.#hasChanged = true;
  }

  #mend(cell: DoubtfulCell, finding?: Finding): void {
    if (this.#unsettled.includes(cell)) this.#unsettled = this.#unsettled.filter((other) => other !== cell);
    if (cell.kind === 'ambiguous') throw cell.refusal;
    if (finding?.isOpen) throw oneNumberOrTwo(cell);
    // A part of a text cannot be left out.
    if (cell.kind === 'large' || cell.kind === 'foreign' || (cell.kind === 'empty' && cell.part))
      return void this.#misread.push(cell);
    this.#hasChanged ||= !this.#changes.has(cell);
    this.#changes.set(cell, cell.kind === 'marked' ? cell.respelled : undefined);
    if (cell.kind === 'empty') this.#leaves.push([cell, finding]);
  }

  /** A schema may also make NaN or the text "undefined" of a cell that is left out, or throw for it. That is no pass. */
  #finish(outcome: Outcome, hasPassed: boolean): Outcome {
    if (outcome.thrown && !(hasPassed && this.#leaves.length > 0)) return outcome;
    const failed = [...this.#misread];
    for (const [cell, finding] of this.#leaves) {
      const isMissed = outcome.issues
        ? outcome.thrown ||
          outcome.issues.some((issue) => (issue.path?.length || hasPassed) && isAbout(issue, cell.path))
        : isMadeUp(valueAt(outcome.value, cell.path)) || hasMadeUpLeaf(outcome.value, finding?.leaf);
      if (isMissed) failed.push(cell);
    }
    if (failed.length === 0) return outcome;
    const others = (outcome.issues ?? []).filter((issue) => !failed.some(({ path }) => isAbout(issue, path)));
    const isDate = (cell: DoubtfulCell): boolean => this.#leaves.some(([one, found]) => one === cell && found?.isDate);
    return { issues: [...others, ...failed.map((cell) => issueOf(cell, this.options.isCsv, isDate(cell)))] };
  }
}

const isMadeUp = (made: unknown): boolean => made === 'undefined' || made === 'NaN' || Number.isNaN(made);

const hasMadeUpLeaf = (value: unknown, name: string | undefined): boolean =>
  name !== undefined && [...leavesOf(value)].some(([place, leaf]) => isMadeUp(leaf) && leafName(place, leaf) === name);
