import { basename, relative } from 'node:path';
import type { CounterName } from '../../base/counters/counter-name.js';
import type { Integer } from '../../base/counters/integer.js';
import { usageError } from '../../base/errors/maptally-error.js';
import { didYouMean } from '../../base/errors/nearest.js';
import { hasDied, type Owner } from '../../base/files/owner.js';
import { isUrl } from '../../base/files/paths.js';
import { parseExactJson, stringifyExactJson } from '../../base/text/exact-json.js';
import { quote } from '../../base/text/printable.js';
import { Search } from '../../base/text/search.js';
import { clearQuarantine } from '../quarantine/quarantine.js';
import type { Measures, Report, RunStatus, Statistics } from '../report/report.js';
import { asItStands, brokeOff } from '../report/story.js';
import { type RunSummary, summarize } from '../report/summary.js';
import { isImported } from '../report/trust.js';
import { asAbandoned } from './abandoned-run.js';
import { Database, type SqlValue } from './database.js';
import { homeFolder, homeUrl, ownRejectsFolder, type SharedHome } from './home.js';
import { KeptWork } from './kept-work.js';
import { lastResumptions, overtakerOf } from './later-runs.js';
import { LiveRun } from './live-run.js';
import { WaitingWrites, type Write } from './waiting-writes.js';

/** How many earlier runs `drift()` takes its median over. */
export const BASELINE_RUNS = 10;

const END_OF_TIME = [Number.MAX_SAFE_INTEGER, 0] as const;

/** A stored report's distributions and distinct counts, as JSON. The patch drops those that it lacks. */
export const STATISTICS = `json_patch('{}', json_object(
  'distributions', overview -> '$.distributions', 'distincts', overview -> '$.distincts'))`;

const ID_HAS_PREFIX = 'id >= ?1 AND id < ?1 || char(0x10ffff)';

export interface RunFilter {
  name?: string | undefined;
  state?: RunStatus | undefined;
  /** Words, each a part of the name or the id. The runs whose names match best come first. */
  search?: string | undefined;
  user?: string | undefined;
  /** A run that names no queue is in `default`. */
  queue?: string | undefined;
  /** Runs that failed a check, or that have checks and passed them all. */
  checks?: 'failed' | 'passed' | undefined;
  /** These bounds are inclusive, and leave out a run whose time is unknown. */
  startedFrom?: number | undefined;
  startedTo?: number | undefined;
  finishedFrom?: number | undefined;
  finishedTo?: number | undefined;
  limit?: number | undefined;
  offset?: number | undefined;
}

export interface PruneRule {
  /** Only runs that started before this time. */
  before?: number | undefined;
  /** Spares the newest so many of each name. */
  keep?: number | undefined;
  name?: string | undefined;
  /** Also takes the runs that the next `drift()` would compare with, and the last success of each name. */
  withBaseline?: boolean | undefined;
}

interface BaselineRun {
  id: string;
  /** Its own id or, for a step, its pipeline's. */
  whole: string;
  accepted: number;
  resumes: string | null;
}

/** An import that does not say how its job ended, such as a pasted block, is taken at its counters. */
const isClean = ({ state, incomplete, nothingNew, checks }: Report): boolean =>
  (state === 'SUCCEEDED' || state === 'UNKNOWN') && !incomplete && !nothingNew && checks.every(({ passed }) => passed);

const CHECKS_VERDICT = `CASE WHEN summary ->> '$.checks.failed' THEN 'failed'
  WHEN summary ->> '$.checks.passed' THEN 'passed' END`;

const IS_AMONG = 'name IN (SELECT value FROM json_each(?))';

/** SQLite folds only ASCII, so a search is matched against `names`, which are all that the history has. */
function whereClause(filter: RunFilter, names: readonly string[] = []): [sql: string, values: SqlValue[]] {
  const words = new Search(filter.search).words.map((word): [string, ...SqlValue[]] => [
    `(${IS_AMONG} OR instr(lower(id), ?))`,
    JSON.stringify(new Search(word).among(names, (name) => [name])),
    word,
  ]);
  const conditions: [string, ...(SqlValue | undefined)[]][] = [
    ['name = ?', filter.name],
    ['state = ?', filter.state],
    ...words,
    ["summary ->> '$.user' = ?", filter.user],
    ["coalesce(summary ->> '$.queue', 'default') = ?", filter.queue],
    [`${CHECKS_VERDICT} = ?`, filter.checks],
    ["summary ->> '$.startedAt' >= ?", filter.startedFrom],
    ["summary ->> '$.startedAt' <= ?", filter.startedTo],
    ["summary ->> '$.finishedAt' >= ?", filter.finishedFrom],
    ["summary ->> '$.finishedAt' <= ?", filter.finishedTo],
  ];
  const used = conditions.filter(([, value]) => value !== undefined);
  // A pipeline's steps are listed only under their own names, or if a search finds them and not the pipeline.
  const findsWhole = `SELECT 1 FROM runs AS whole WHERE ${['whole.id = runs.part_of', ...words.map(([sql]) => sql)].join(' AND ')}`;
  const listed = words.length > 0 ? `NOT EXISTS (${findsWhole})` : 'part_of IS NULL';
  if (filter.name === undefined) used.push([listed, ...words.flatMap(([, ...values]) => values)]);
  return [used.map(([sql]) => sql).join(' AND '), used.flatMap(([, ...values]) => values as SqlValue[])];
}

/** The stored runs. Any number of processes can use it at once. */
export class History {
  readonly database: Database;
  readonly #waiting: WaitingWrites;

  constructor(
    readonly home = homeFolder(),
    /** The home that this one mirrors. */
    readonly shared?: SharedHome,
  ) {
    this.database = new Database(home);
    this.#waiting = new WaitingWrites(home);
    this.#catchUp();
  }

  /** Adds a run, or replaces the one with its id. `owner` is the process that runs it, for as long as it does. */
  save(report: Report, owner?: Owner): void {
    this.#write({ report, owner });
  }

  /** No lock of another program may keep a run out of the history, or hold it up for long. */
  #write(write: Write): void {
    if (this.database.inTransaction) this.#make(write);
    else if (!this.#catchUp(write)) this.#waiting.add(write);
  }

  /** Makes the writes that are waiting, and then this one. Returns false if the database is locked. */
  #catchUp(last?: Write): boolean {
    const names = this.database.inTransaction ? [] : this.#waiting.names();
    if (names.length === 0 && !last) return true;
    const isMade = this.database.tryTransaction(() => {
      for (const write of [...names.map((name) => this.#waiting.read(name)), last]) if (write) this.#make(write);
    });
    if (isMade) for (const name of names) this.#waiting.remove(name);
    return isMade;
  }

  #make(write: Write): void {
    if ('usesDrift' in write)
      return this.database.run('INSERT OR IGNORE INTO drift_names VALUES (?)', [write.usesDrift]);
    // The start of a run may have waited until after its end.
    const hasEnded = "SELECT 1 FROM runs WHERE id = ? AND state != 'RUNNING' AND at = ?";
    const { report, owner } = write;
    if (!owner || this.database.all(hasEnded, [report.id, report.startedAt ?? null]).length === 0)
      this.#store(report, owner);
  }

  #store(report: Report, owner: Owner | undefined): void {
    const { counters, tasks, timeline, resumedAs: _, overtakenBy: __, accepted: ___, ...overview } = report;
    const { id, name, state, startedAt, finishedAt } = report;
    const [summary, ...parts] = [summarize(report), counters, overview, { tasks, timeline }].map((part) =>
      stringifyExactJson(part),
    );
    this.database.transaction(() => {
      this.database.run(
        `INSERT INTO runs (id, name, state, at, clean, owner, summary, part_of) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
         ON CONFLICT (id) DO UPDATE SET name = excluded.name, state = excluded.state, at = coalesce(?, at),
           clean = excluded.clean, owner = excluded.owner, summary = excluded.summary`,
        [
          id,
          name,
          state,
          startedAt ?? finishedAt ?? Date.now(),
          Number(isClean(report)),
          owner ? JSON.stringify(owner) : null,
          summary!,
          report.partOf ?? null,
          // An import without times keeps its place among the runs.
          startedAt ?? finishedAt ?? null,
        ],
      );
      this.database.run('INSERT OR REPLACE INTO reports SELECT seq, ?, ?, ? FROM runs WHERE id = ?', [...parts, id]);
    });
  }

  /** The report of a run, live if it is running. */
  find(id: string): Report | undefined {
    this.#endAbandoned();
    const report = this.#latestReport(id);
    return report && this.#withWhatFollowed(report);
  }

  /** Adds what has become of a run since it ended, on which all advice depends. */
  #withWhatFollowed(report: Report): Report {
    if (report.state === 'RUNNING') return report;
    const { database } = this;
    const whole = (report.partOf && this.#latestReport(report.partOf)) || report;
    const resumedAs = brokeOff(whole) ? lastResumptions(database, [whole.id]).get(whole.id) : undefined;
    const since = {
      ...(resumedAs && { resumedAs }),
      ...(brokeOff(whole) && !resumedAs && !isImported(whole) && { overtakenBy: overtakerOf(database, whole) }),
      ...(database.all('SELECT 1 FROM runs WHERE id = ? AND accepted', [whole.id]).length > 0 && {
        accepted: true as const,
      }),
    };
    return asItStands(report, { ...whole, ...since });
  }

  /** The run that a user means by an id, `last` or `last:NAME`; or, after a slash, by the name of one of its steps. */
  resolve(reference: string): Report {
    const [, pipeline, step] = /^(last|job_\d+_\d+)\/(.+)$/.exec(reference) ?? [];
    if (pipeline) return this.#stepOf(this.resolve(pipeline), step!);
    const name = reference.startsWith('last:') ? reference.slice('last:'.length) : undefined;
    const [where, values] = whereClause({ name });
    const isLast = reference === 'last' || name !== undefined;
    const last = isLast
      ? this.database.all<{ id: string }>(`SELECT id FROM runs WHERE ${where} ORDER BY seq DESC LIMIT 1`, values)[0]
      : undefined;
    const report = this.find(last?.id ?? reference);
    if (report) return report;
    if (name !== undefined) throw usageError(`No run is named ${quote(name)}.`, didYouMean(name, this.names()));
    if (isLast) throw usageError(`The history in ${homeUrl() ?? this.home} has no runs yet.`);
    throw usageError(`There is no run ${quote(reference)}.`, 'Give a job id from maptally jobs, last, or last:NAME.');
  }

  #stepOf({ id, steps = [] }: Report, name: string): Report {
    const step = steps.findLast((each) => each.name === name);
    if (step) return this.resolve(step.id);
    throw usageError(
      `${id} has run no step ${quote(name)}.`,
      didYouMean(
        name,
        steps.map((each) => each.name),
      ),
    );
  }

  /** The newest first. */
  list(filter: RunFilter = {}): RunSummary[] {
    this.#endAbandoned();
    const names = filter.search ? this.names() : [];
    const [where, values] = whereClause(filter, names);
    const search = new Search(filter.search);
    const best = filter.search
      ? [0, 1].map((rank) => JSON.stringify(names.filter((name) => search.rank(name) === rank)))
      : [];
    const order = [...best.map(() => `${IS_AMONG} DESC`), 'at DESC, seq DESC'];
    const sql = `SELECT summary FROM runs WHERE ${where} ORDER BY ${order.join()} LIMIT ? OFFSET ?`;
    const runs = this.database
      .all<{ summary: string }>(sql, [...values, ...best, filter.limit ?? -1, filter.offset ?? 0])
      .map(({ summary }) => this.summaryFrom(summary));
    const resumed = lastResumptions(
      this.database,
      runs.filter(brokeOff).map(({ id }) => id),
    );
    return runs.map((run) => (resumed.has(run.id) ? { ...run, resumedAs: resumed.get(run.id) } : run));
  }

  /** A stored summary as it stands now. One of an earlier release lacks its shares, and may lack its trust, its steps, or that nothing was new. */
  summaryFrom(json: string): RunSummary {
    const stored = parseExactJson(json) as RunSummary;
    const live = stored.state === 'RUNNING' ? this.live(stored.id).read() : undefined;
    const hasSteps = 'SELECT 1 FROM runs WHERE part_of = ? LIMIT 1';
    const lacksNothing = (): boolean =>
      stored.trust &&
      stored.recordsRead !== 0 &&
      !stored.recordsRejected &&
      this.database.all(hasSteps, [stored.id]).length === 0;
    const report = live ?? (stored.quarantined || lacksNothing() ? undefined : this.#latestReport(stored.id));
    return report ? summarize(report) : { ...stored, quarantined: stored.quarantined ?? [] };
  }

  count(filter: RunFilter = {}): number {
    const [where, values] = whereClause(filter, filter.search ? this.names() : []);
    return this.database.all<{ count: number }>(`SELECT count(*) AS count FROM runs WHERE ${where}`, values)[0]!.count;
  }

  names(): string[] {
    return this.database.all<{ name: string }>('SELECT DISTINCT name FROM runs').map(({ name }) => name);
  }

  idsStartingWith(prefix: string): string[] {
    return this.database
      .all<{ id: string }>(`SELECT id FROM runs WHERE ${ID_HAS_PREFIX}`, [prefix])
      .map(({ id }) => id);
  }

  /** The runs in which a built-in counter has this total. Only a prefix of their ids spares reading every run. */
  idsWithTotal({ group, name }: CounterName, total: Integer, prefix: string): string[] {
    const sql = `SELECT id FROM runs JOIN reports USING (seq) WHERE ${ID_HAS_PREFIX} AND counters -> ?2 = ?3`;
    const values = [prefix, `$."${group}"."${name}".total`, String(total)];
    return this.database.all<{ id: string }>(sql, values).map(({ id }) => id);
  }

  /** The run keeps its place and its acceptance. Save its report under the new id in the same transaction. */
  changeId(from: string, to: string): void {
    this.database.run('UPDATE runs SET id = ? WHERE id = ?', [to, from]);
  }

  /** The counters of the last clean runs of that name before this one, back to the last that was accepted. */
  baseline({ id, name, startedAt, finishedAt }: Report): Measures[] {
    const [stored] = this.database.all<{ at: number; seq: number }>('SELECT at, seq FROM runs WHERE id = ?', [id]);
    const { at, seq } = stored ?? { at: startedAt ?? finishedAt ?? Date.now(), seq: Number.MAX_SAFE_INTEGER };
    const sql = `SELECT counters, overview -> '$.steps' AS steps, overview -> '$.added' AS added, ${STATISTICS} AS statistics
      FROM runs JOIN reports USING (seq) WHERE id = ?`;
    const runs = this.#baselineRuns(name, [at, seq]);
    // An accepted run and its resumption have counted the same records.
    const own = runs.filter(({ whole }) => !runs.some(({ resumes }) => resumes === whole));
    return own.flatMap((earlier) =>
      this.database
        .all<{ counters: string; steps: string | null; added: string | null; statistics: string }>(sql, [earlier.id])
        .map(({ counters, steps, added, statistics }) => ({
          id: earlier.id,
          ...(parseExactJson(
            `{"counters":${counters},"steps":${steps ?? '[]'}${added ? `,"added":${added}` : ''}}`,
          ) as Measures),
          ...(parseExactJson(statistics) as Statistics),
        })),
    );
  }

  knowsOutput(output: string, runs: readonly string[]): boolean {
    const sql = `SELECT 1 FROM runs JOIN reports USING (seq) WHERE (clean OR accepted)
      AND (overview ->> '$.output' = ? OR id IN (SELECT value FROM json_each(?))) LIMIT 1`;
    return this.database.all(sql, [output, JSON.stringify(runs)]).length > 0;
  }

  /** Makes a run's counters the new level: later runs drift from it, and from no run before it. */
  accept(report: Report): void {
    if (report.nothingNew)
      throw usageError(
        `${report.id} found no new files, so it cannot be the new level.`,
        'Accept a run that read some.',
      );
    if (!isClean({ ...report, checks: [] }) && report.error?.code !== 'CHECK_FAILED') {
      throw usageError(
        `The counters of ${report.id} are not whole, so they cannot be the new level.`,
        'Accept a run that did all its work.',
      );
    }
    this.database.run('UPDATE runs SET accepted = 1 WHERE id = ?', [report.partOf ?? report.id]);
  }

  live(id: string): LiveRun {
    return new LiveRun(this.home, id);
  }

  /** The ids of the finished runs that a rule selects. */
  prunable({ before = Number.MAX_SAFE_INTEGER, keep = 0, name, withBaseline }: PruneRule): string[] {
    this.#endAbandoned();
    const [where, values] = whereClause({ name });
    const sql = `SELECT id, name, age > ? AND at < ? AS isChosen FROM (
        SELECT id, name, at, row_number() OVER (PARTITION BY name ORDER BY at DESC, seq DESC) AS age
        FROM runs WHERE ${where} AND state != 'RUNNING' AND part_of IS NULL)`;
    const all = this.database.all<{ id: string; name: string; isChosen: number }>(sql, [keep, before, ...values]);
    const staying = new Set(all.flatMap((run) => (run.isChosen ? [] : run.name)));
    const needed = new Set([
      ...this.namesWithDrift().flatMap((each) => this.#baselineRuns(each, END_OF_TIME).map(({ whole }) => whole)),
      // While a name has runs, /metrics must tell when it last succeeded.
      ...Array.from(staying, (each) => this.lastSuccessOf(each)?.id),
    ]);
    return all.flatMap(({ id, isChosen }) => (isChosen && (withBaseline || !needed.has(id)) ? id : []));
  }

  /** A run that found nothing to append does not count. */
  lastSuccessOf(name: string): { id: string; finishedAt: number | null } | undefined {
    const sql = `SELECT id, summary ->> '$.finishedAt' AS finishedAt FROM runs JOIN reports USING (seq)
      WHERE name = ? AND +state = 'SUCCEEDED' AND overview -> '$.nothingNew' IS NULL ORDER BY at DESC, seq DESC LIMIT 1`;
    return this.database.all<{ id: string; finishedAt: number | null }>(sql, [name])[0];
  }

  /** The quarantines of these runs, after those of their steps: local folders, or URLs on a cluster. */
  rejectsFolders(ids: readonly string[]): string[] {
    const sql = `SELECT id, overview ->> '$.rejects.folder' AS rejects, overview ->> '$.privateFolder' AS private
      FROM runs JOIN reports USING (seq) WHERE coalesce(part_of, id) IN (SELECT value FROM json_each(?))
      ORDER BY part_of IS NULL`;
    const rows = this.database.all<Record<'id' | 'rejects' | 'private', string>>(sql, [JSON.stringify(ids)]);
    return rows.flatMap((row) => [row.rejects, row.private].filter((folder) => folder && basename(folder) === row.id));
  }

  /** Removes runs with their local rejects. The files go first, so that none is left that no run points to. */
  remove(ids: readonly string[]): void {
    const chosen = 'FROM runs WHERE coalesce(part_of, id) IN (SELECT value FROM json_each(?))';
    const values = [JSON.stringify(ids)];
    for (const folder of this.rejectsFolders(ids)) if (!isUrl(folder)) clearQuarantine(folder);
    const all = this.database.all<Pick<Report, 'id' | 'partOf'>>(
      `SELECT id, part_of AS partOf ${chosen} ORDER BY part_of IS NULL`,
      values,
    );
    for (const { id, partOf } of all) {
      clearQuarantine(ownRejectsFolder(this.home, id, partOf));
      this.live(id).clear();
    }
    this.database.transaction(() => {
      this.database.run(`DELETE FROM reports WHERE seq IN (SELECT seq ${chosen})`, values);
      this.database.run(`DELETE ${chosen}`, values);
      this.database.run('DELETE FROM drift_names WHERE name NOT IN (SELECT name FROM runs)');
    });
  }

  close(): void {
    this.database.close();
  }

  /** The name that the last run of a job's file had, if it got far enough to have one. */
  nameOfJob(file: string): string | undefined {
    const sql = `SELECT name FROM runs JOIN reports USING (seq) WHERE overview ->> '$.job.file' = ? ORDER BY seq DESC LIMIT 1`;
    return this.database.all<{ name: string }>(sql, [file])[0]?.name;
  }

  /** A step that did all its work is as clean, or as accepted, as its pipeline. */
  #baselineRuns(name: string, before: readonly [at: number, seq: number]): BaselineRun[] {
    const rows = this.database.all<BaselineRun>(
      `SELECT own.id, whole.id AS whole, whole.accepted, whole.summary ->> '$.resumes' AS resumes
       FROM runs AS own JOIN runs AS whole ON whole.id = coalesce(own.part_of, own.id)
       WHERE own.name = ? AND (own.at, own.seq) < (?, ?) AND (whole.clean OR whole.accepted)
         AND (own.part_of IS NULL OR own.summary ->> '$.judged')
       ORDER BY own.at DESC, own.seq DESC LIMIT ?`,
      [name, ...before, BASELINE_RUNS],
    );
    return rows.slice(0, rows.findIndex((row) => row.accepted) + 1 || rows.length);
  }

  namesWithDrift(): string[] {
    return this.database.all<{ name: string }>('SELECT name FROM drift_names').map(({ name }) => name);
  }

  /** Notes that a check has compared a run of this name with earlier ones, so that `prune` keeps those. */
  noteDrift(name: string): void {
    this.#write({ usesDrift: name });
  }

  #latestReport(id: string): Report | undefined {
    const [row] = this.database.all<Record<'counters' | 'overview' | 'details', string>>(
      'SELECT counters, overview, details FROM runs JOIN reports USING (seq) WHERE id = ?',
      [id],
    );
    if (!row) return undefined;
    const [overview, counters, details] = [row.overview, row.counters, row.details].map(parseExactJson) as object[];
    const stored = { ...overview, counters, ...details } as Report;
    // The home may have been moved since.
    const ownRejects = ownRejectsFolder(this.home, id, stored.partOf);
    const isOwn = (folder: string | undefined): boolean => folder?.endsWith(relative(this.home, ownRejects)) === true;
    if (isOwn(stored.rejects?.folder)) stored.rejects!.folder = ownRejects;
    if (isOwn(stored.privateFolder)) stored.privateFolder = ownRejects;
    // A later run, or time, has cleared it.
    const work = stored.kept && KeptWork.open(stored.kept.folder);
    stored.kept &&= work && !work.hasExpired ? { ...stored.kept, ...work.summary } : undefined;
    return (stored.state === 'RUNNING' && this.live(id).read()) || stored;
  }

  #endAbandoned(): void {
    // A run whose end is still waiting would pass for dead.
    if (!this.#catchUp()) return;
    const running = this.database.all<{ id: string; owner: string | null }>(
      "SELECT id, owner FROM runs WHERE state = 'RUNNING' ORDER BY part_of IS NULL",
    );
    // Steps come before their pipeline.
    const ofStep = (step: string): Report | undefined => this.#latestReport(step);
    for (const { id } of running.filter(({ owner }) => owner !== null && hasDied(JSON.parse(owner)))) {
      this.database.transaction(() => {
        // It may have ended in good order since it was listed.
        if (this.#waiting.names().length > 0) return;
        const report = this.#latestReport(id);
        if (report?.state === 'RUNNING') this.save(asAbandoned(report, this.live(id).readWhole()?.committed, ofStep));
      });
      this.live(id).clear();
    }
  }
}
