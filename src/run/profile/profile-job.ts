import { MaptallyError } from '../../base/errors/maptally-error.js';
import { HIDDEN, withoutData } from '../../base/text/phrase.js';
import { PROFILE_COUNTER } from '../../tracker/report/profile.js';
import type { CsvLayout } from '../formats/csv/layout/layout.js';
import { REORDERED_HEADER } from '../formats/csv/row-problems.js';
import { cellsOfLine } from '../formats/csv/rows/parse-row.js';
import { Row } from '../formats/csv/rows/row.js';
import type { RecordReader } from '../formats/format.js';
import type { MapContext, TaskContext } from '../job/context.js';
import type { Job } from '../job/job.js';
import { classifierFor } from './classify.js';
import { ColumnTally } from './column-tally.js';
import { LenientReader } from './lenient-reader.js';
import type { KnownColumn, ProfilePlan } from './profile-plan.js';
import { asObject, columnsOfTable, Field, indexesOfTable } from './record-columns.js';
import { totalLabelOf } from './total-labels.js';

/** The columns of one map task. */
class Profiler {
  private readonly tallies = new Map<string, ColumnTally>();
  private readonly root: Field;
  private spareColumns: number;
  private records = 0;
  /** Of the CSV file at hand. A column that is not listed has a hole. */
  private layout: CsvLayout | undefined = undefined;
  private cells: (ColumnTally | undefined)[] = [];
  private indexes: number[] = [];

  constructor(
    private readonly plan: ProfilePlan,
    private readonly ctx: TaskContext,
  ) {
    this.root = new Field([], plan.mask);
    this.spareColumns = plan.columns.length + plan.spareColumns;
    for (const column of plan.columns) this.tallyOf(column);
    for (const counter of [PROFILE_COUNTER.unreadable, PROFILE_COUNTER.ambiguous]) ctx.counter(counter);
  }

  add(record: unknown, ctx: MapContext<unknown, unknown>, reader: RecordReader): void {
    const { mask, format } = this.plan;
    if (record instanceof MaptallyError) {
      // In the rows below it, a masked column lies under another name.
      if (mask.length > 0 && record.problem.includes(String(REORDERED_HEADER.problem))) throw record;
      if (record.code === 'UNREADABLE_INPUT') this.noteTotal(reader);
      return this.reject(record, ctx);
    }
    if (!(record instanceof Row)) this.root.visit(asObject(record, format), this.addField);
    else if (mask.length > 0 && reader.textWithout(mask) === undefined) return ctx.reject(PROFILE_COUNTER.unmaskable);
    else this.addRow(record);
    this.records++;
  }

  finish(): void {
    for (const tally of this.tallies.values()) tally.finish(this.records);
  }

  private reject({ code, problem, wording }: MaptallyError, ctx: MapContext<unknown, unknown>): void {
    const { group, name } = PROFILE_COUNTER.advice;
    if (wording.advice) ctx.distinct(group, name, { reveal: true }).add(withoutData(wording.advice, () => false));
    ctx.reject(code === 'UNREADABLE_RECORD' ? PROFILE_COUNTER.unreadable : PROFILE_COUNTER.ambiguous, problem);
  }

  private noteTotal(reader: RecordReader): void {
    const { plan } = this;
    const { layout } = reader as { layout?: CsvLayout };
    // In a row that may have slipped, any cell could be a masked one.
    if (!layout || (plan.mask.length > 0 && reader.textWithout(plan.mask) === undefined)) return;
    const label = totalLabelOf(cellsOfLine(reader.text, layout.dialect), columnsOfTable(layout, plan.mask));
    const { group, name } = PROFILE_COUNTER.totalLabels;
    if (label) this.ctx.distinct(group, name, { reveal: true }).add(label);
  }

  private readonly addField = (field: Field, cell: unknown): void => {
    const tally = this.tallyOf(field);
    if (tally) tally.add(cell);
    else this.ctx.counter(PROFILE_COUNTER.unlisted).increment();
  };

  private addRow(row: Row): void {
    if (row.layout !== this.layout) this.startTable(row.layout);
    for (const [column, tally] of this.cells.entries()) {
      if (tally) tally.add(row.cell(this.indexes[column]!));
      else this.ctx.counter(PROFILE_COUNTER.unlisted).increment();
    }
  }

  private startTable(layout: CsvLayout): void {
    this.layout = layout;
    this.indexes = indexesOfTable(layout);
    this.cells = columnsOfTable(layout, this.plan.mask).map((column) => this.tallyOf(column));
  }

  private tallyOf({ name, masked, dayFirst }: Omit<KnownColumn, 'path'>): ColumnTally | undefined {
    const known = this.tallies.get(name);
    // Two long names can be shortened to one.
    if (known) return masked && known.reveals ? undefined : known;
    if (this.spareColumns === 0) return undefined;
    this.spareColumns--;
    const { group, name: columns } = PROFILE_COUNTER.columns;
    this.ctx.distinct(group, columns, { reveal: true }).add(name);
    const classify = classifierFor(this.plan.format, dayFirst ?? this.plan.dayFirst);
    const tally = new ColumnTally(name, this.ctx, { reveal: !masked, classify });
    this.tallies.set(name, tally);
    return tally;
  }
}

/** The job behind `maptally profile`. It has no output: all that it finds is in its counters and statistics. */
export function profileJob(plan: ProfilePlan): Job {
  const { format, mask } = plan;
  let profiler: Profiler;
  let reader: RecordReader;
  const map = (record: unknown, ctx: MapContext<unknown, unknown>): void => profiler.add(record, ctx, reader);
  const adaptReader = (opened: RecordReader): RecordReader => {
    reader = opened;
    return new LenientReader(opened);
  };
  const lacksFields = format.format === 'lines' || format.format === 'pairs';
  return {
    input: format,
    ...(mask.length > 0 && { mask: lacksFields ? () => HIDDEN : mask }),
    beforeMap(ctx) {
      profiler = new Profiler(plan, ctx);
    },
    map: Object.assign(map, { adaptReader }),
    afterMap: () => profiler.finish(),
  };
}
