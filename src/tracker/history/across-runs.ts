import { getAt } from '../../base/counters/by-counter.js';
import type { CounterName } from '../../base/counters/counter-name.js';
import type { CounterColumns, CounterTable } from '../../base/counters/counter-table.js';
import type { Integer } from '../../base/counters/integer.js';
import { parseExactJson } from '../../base/text/exact-json.js';
import { type FigureName, figuresOf } from '../report/figures.js';
import type { DistributionReport, Statistics } from '../report/report.js';
import type { RunSummary } from '../report/summary.js';
import { type History, STATISTICS } from './history.js';

// Questions about many runs at once, answered without loading their whole reports.

export interface TrendPoint {
  run: RunSummary;
  /** Absent if that run does not have the counter. */
  total: Integer | undefined;
  isEstimate?: boolean | undefined;
  /** The run has the figure, but its mask hides it. */
  masked?: true | undefined;
}

export interface LatestRun {
  run: RunSummary;
  counters: CounterTable;
  statistics: Statistics;
  /** When a run of this name last ended in success. One that found nothing to append does not count. */
  succeededAt: number | undefined;
}

const PREVIOUS_RUN = `WITH RECURSIVE story (id) AS (
    SELECT coalesce(part_of, id) FROM runs WHERE id = ?1
    UNION SELECT overview ->> '$.resumes' FROM story JOIN runs USING (id) JOIN reports USING (seq))
  SELECT other.id FROM runs AS this JOIN runs AS other USING (name) JOIN reports ON reports.seq = other.seq
  WHERE this.id = ?1 AND (other.at, other.seq) < (this.at, this.seq) AND other.state != 'RUNNING'
    AND NOT EXISTS (SELECT 1 FROM story WHERE story.id = coalesce(other.part_of, other.id))
    AND overview -> '$.nothingNew' IS NULL
  ORDER BY other.at DESC, other.seq DESC LIMIT 1`;

/** The id of the last finished run of the same name before this one, but for those that it resumes or that had nothing to do. */
export function previousRunId({ database }: History, id: string): string | undefined {
  return database.all<{ id: string }>(PREVIOUS_RUN, [id])[0]?.id;
}

export interface Trend {
  /** The oldest first. */
  points: TrendPoint[];
  /** How many runs of the name lie before and after those. */
  earlier: number;
  later: number;
}

interface TrendQuery {
  counter: CounterName;
  /** Given if `counter` names a distribution or a distinct count. */
  figure?: FigureName | undefined;
  size: number;
  skip: number | undefined;
}

const tableOf = (figure: FigureName): keyof Statistics => (figure === 'distinct' ? 'distincts' : 'distributions');

/** A counter or a figure in `size` runs that have this run's name: those around it, or those before the newest `skip`. */
export function trendOf(
  history: History,
  { id, name }: Pick<RunSummary, 'id' | 'name'>,
  { counter, figure, size, skip }: TrendQuery,
): Trend {
  const { database } = history;
  const all = history.count({ name });
  const [{ newer }] = database.all<{ newer: number }>(
    `SELECT count(*) AS newer FROM runs AS this JOIN runs AS other USING (name)
     WHERE this.id = ? AND (other.at, other.seq) > (this.at, this.seq)`,
    [id],
  ) as [{ newer: number }];
  const later = Math.max(0, Math.min(skip ?? newer - Math.floor(size / 2), all - size));
  // A JSON path cannot spell every name, so the keys are compared, with the wanted names decoded as they are.
  const sql = `SELECT summary, (
      SELECT names.value FROM json_each(${figure ? `overview, '$.${tableOf(figure)}'` : 'counters'}) AS groups, json_each(groups.value) AS names
      WHERE groups.key = (? ->> '$') AND names.key = (? ->> '$')) AS columns
    FROM (SELECT seq, at, summary FROM runs WHERE name = ? ORDER BY at DESC, seq DESC LIMIT ? OFFSET ?)
    JOIN reports USING (seq) ORDER BY at, seq`;
  const values = [JSON.stringify(counter.group), JSON.stringify(counter.name), name, size, later];
  const points = database.all<{ summary: string; columns: string | null }>(sql, values).map((row) => {
    const run = history.summaryFrom(row.summary);
    const stored = row.columns === null ? undefined : parseExactJson(row.columns);
    const live = run.state === 'RUNNING' ? history.live(run.id).read() : undefined;
    if (!figure)
      return { run, total: (live ? getAt(live.counters, counter) : (stored as CounterColumns | undefined))?.total };
    const own = live ? getAt<unknown>(live[tableOf(figure)] ?? {}, counter) : stored;
    const found = [...figuresOf(own ? { [tableOf(figure)]: { own: { own } } } : {})].find(
      (each) => each.figure === figure,
    );
    const masked = found ? undefined : (own as DistributionReport | undefined)?.masked;
    return { run, total: found?.value, isEstimate: found?.isEstimate, masked };
  });
  return { points, earlier: all - later - points.length, later };
}

/** The latest run of each name, the newest first. Each is loaded when it is asked for. */
export function* latestRuns(history: History, limit: number): Generator<LatestRun> {
  const { database } = history;
  const running = new Map(history.list({ state: 'RUNNING' }).map((run) => [run.id, run]));
  const sql = `SELECT (SELECT seq FROM runs WHERE name = named.name ORDER BY at DESC, seq DESC LIMIT 1) AS seq, name
    FROM (SELECT name, max(at) AS latest FROM runs GROUP BY name ORDER BY latest DESC LIMIT ?) AS named`;
  for (const { seq, name } of database.all<{ seq: number; name: string }>(sql, [limit])) {
    const [row] = database.all<{ id: string; summary: string; counters: string; statistics: string }>(
      `SELECT id, summary, counters, ${STATISTICS} AS statistics FROM runs JOIN reports USING (seq) WHERE seq = ?`,
      [seq],
    );
    if (!row) continue;
    const live = running.has(row.id) ? history.live(row.id).read() : undefined;
    yield {
      run: (live && running.get(row.id)) ?? history.summaryFrom(row.summary),
      counters: live?.counters ?? (parseExactJson(row.counters) as CounterTable),
      statistics: live ?? (parseExactJson(row.statistics) as Statistics),
      succeededAt: history.lastSuccessOf(name)?.finishedAt ?? undefined,
    };
  }
}

/** A number that changes whenever another process writes to the history. */
export function revisionOf({ database }: History): number {
  return database.all<{ data_version: number }>('PRAGMA data_version')[0]!.data_version;
}
