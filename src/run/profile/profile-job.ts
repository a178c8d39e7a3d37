import { MaptallyError } from '../../base/errors/maptally-error.js';
import { HIDDEN, withoutData } from '../../base/text/phrase.js';
import { PROFILE_COUNTER } from '../../tracker/report/profile.js';
import type { Place } from '../../tracker/report/report.js';
import type { CsvLayout } from '../formats/csv/layout/layout.js';
import type { CsvFormat } from '../formats/csv/options.js';
import { REORDERED_HEADER } from '../formats/csv/row-problems.js';
import { cellsOfLine } from '../formats/csv/rows/parse-row.js';
import { Row } from '../formats/csv/rows/row.js';
import type { MapContext, TaskContext } from '../job/context.js';
import { type Job, PROFILER } from '../job/job.js';
import { Agenda } from './agenda.js';
import { classifierFor } from './classify.js';
import { ColumnTally } from './column-tally.js';
import { LenientReader } from './lenient-reader.js';
import type { KnownColumn, ProfilePlan } from './profile-plan.js';
import { asObject, columnsOfTable, Field, indexesOfTable, maskOfCells } from './record-columns.js';
import { TableColumn } from './table-column.js';
import { totalLabelOf } from './total-labels.js';

/** The columns of one map task. */
class Profiler {
  private readonly tallies = new Map<string, ColumnTally>();
  private readonly root: Field;
  private spareColumns: number;
  private records = 0;
  private readonly agenda: Agenda;
  /** Of the CSV file at hand. */
  private layout: CsvLayout | undefined = undefined;
  private columns: TableColumn[] = [];
  private unlistedColumns = 0;
  private masked: { layout: CsvLayout; names: string[] } | undefined = undefined;

  constructor(
    private readonly plan: ProfilePlan,
    private readonly ctx: TaskContext,
    position: () => Place,
  ) {
    this.agenda = new Agenda(position);
    this.root = new Field([], plan.mask);
    this.spareColumns = plan.columns.length + plan.spareColumns;
    for (const column of plan.columns) this.tallyOf(column);
    for (const counter of [PROFILE_COUNTER.unreadable, PROFILE_COUNTER.ambiguous]) ctx.counter(counter);
  }

  add(record: unknown, ctx: MapContext<unknown, unknown>, reader: LenientReader): void {
    const { mask, format } = this.plan;
    if (record instanceof MaptallyError) {
      // In the rows below it, a masked column lies under another name.
      if (mask.length > 0 && record.problem.includes(String(REORDERED_HEADER.problem))) throw record;
      if (record.code === 'UNREADABLE_INPUT') this.noteTotal(reader);
      return this.reject(record, ctx);
    }
    if (!(record instanceof Row)) {
      this.agenda.at = 0;
      this.root.visit(asObject(record, format), this.addField);
      this.agenda.runFor(0);
    } else if (mask.length === 0) this.addRow(record, reader.at, reader.count);
    else if (reader.textWithout(this.maskIn(record.layout)) === undefined)
      return ctx.reject(PROFILE_COUNTER.unmaskable);
    // Any row may be left out, so none is tallied ahead.
    else this.addRow(record, 0, 1);
    this.records++;
  }

  finish(): void {
    for (const column of this.columns) column.flush();
    for (const tally of this.tallies.values()) tally.finish(this.records);
  }

  private maskIn(layout: CsvLayout): string[] {
    if (this.masked?.layout !== layout) this.masked = { layout, names: maskOfCells(layout, this.plan.mask) };
    return this.masked.names;
  }

  private reject({ code, problem, wording }: MaptallyError, ctx: MapContext<unknown, unknown>): void {
    const { group, name } = PROFILE_COUNTER.advice;
    if (wording.advice) ctx.distinct(group, name, { reveal: true }).add(withoutData(wording.advice, () => false));
    ctx.reject(code === 'UNREADABLE_RECORD' ? PROFILE_COUNTER.unreadable : PROFILE_COUNTER.ambiguous, problem);
  }

  private noteTotal(reader: LenientReader): void {
    const { plan } = this;
    const { layout } = reader.opened as { layout?: CsvLayout };
    // In a row that may have slipped, any cell could be a masked one.
    if (!layout || (plan.mask.length > 0 && reader.textWithout(this.maskIn(layout)) === undefined)) return;
    const label = totalLabelOf(cellsOfLine(reader.text, layout.dialect), columnsOfTable(layout, plan.mask));
    const { group, name } = PROFILE_COUNTER.totalLabels;
    if (label) this.ctx.distinct(group, name, { reveal: true }).add(label);
  }

  private readonly addField = (field: Field, cell: unknown): void => {
    const tally = this.tallyOf(field);
    if (tally) tally.add(cell);
    else this.ctx.counter(PROFILE_COUNTER.unlisted).increment();
  };

  /** The first row of a block stands for all `count` of them. */
  private addRow(row: Row, at: number, count: number): void {
    if (at === 0) {
      if (row.layout !== this.layout) this.startTable(row.layout);
      this.agenda.isAhead = count > 1;
      for (const column of this.columns) column.add(row, count);
    }
    this.agenda.runFor(at);
    for (let left = this.unlistedColumns; left > 0; left--) this.ctx.counter(PROFILE_COUNTER.unlisted).increment();
  }

  /** A column that the last file had in the same place keeps its counts. */
  private startTable(layout: CsvLayout): void {
    const indexes = indexesOfTable(layout);
    const earlier = new Map(this.columns.map((column) => [column.index, column]));
    const { decimal = '.' } = this.plan.format as CsvFormat;
    // A profile has settled what the marks mean before it starts.
    const marks = { mark: decimal.charCodeAt(0), maySeparateThousands: () => false };
    const shared = { agenda: this.agenda, marks };
    this.layout = layout;
    this.columns = columnsOfTable(layout, this.plan.mask).flatMap((known, at) => {
      const [tally, index] = [this.tallyOf(known), indexes[at]!];
      const same = earlier.get(index);
      if (!tally) return [];
      return same?.tally === tally && earlier.delete(index) ? same : new TableColumn(tally, index, shared);
    });
    this.unlistedColumns = indexes.length - this.columns.length;
    for (const column of earlier.values()) column.flush();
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
    const tally = new ColumnTally(name, this.ctx, { reveal: !masked, classify, agenda: this.agenda });
    this.tallies.set(name, tally);
    return tally;
  }
}

/** The job behind `maptally profile`. It has no output: all that it finds is in its counters and statistics. */
export function profileJob(plan: ProfilePlan): Job {
  const { format, mask } = plan;
  let profiler: Profiler;
  let reader: LenientReader;
  const lacksFields = format.format === 'lines' || format.format === 'pairs';
  return {
    input: format,
    ...(mask.length > 0 && { mask: lacksFields ? () => HIDDEN : mask }),
    beforeMap(ctx) {
      profiler = new Profiler(plan, ctx, () => reader.position);
    },
    [PROFILER]: {
      readThrough(opened) {
        reader = new LenientReader(opened);
        return reader;
      },
    },
    map: (record, ctx) => profiler.add(record, ctx, reader),
    afterMap: () => profiler.finish(),
  };
}
