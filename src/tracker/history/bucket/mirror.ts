import { parseExactJson } from '../../../base/text/exact-json.js';
import type { Report } from '../../report/report.js';
import { isImported } from '../../report/trust.js';
import { History } from '../history.js';

/** A finished run, as its object holds it. */
export interface StoredRun {
  /** When it entered the history, which for an import is not when it ran. */
  enteredAt: number;
  /** Its place in time, which an import may lack in its report. */
  at: number;
  /** The run's own comes first, and then those of its steps. */
  reports: Report[];
}

export interface UnsentRun extends StoredRun {
  isClean: boolean;
  judgedSteps: string[];
  /** The object of its earlier revision. */
  key: string | undefined;
  changes: number;
}

/** Triggers see every write, so the history need not know that it is a mirror. */
const SCHEMA = [
  'CREATE TABLE IF NOT EXISTS objects (id TEXT PRIMARY KEY, key TEXT NOT NULL, changes INTEGER NOT NULL)',
  `CREATE TRIGGER IF NOT EXISTS run_changed AFTER INSERT ON reports BEGIN UPDATE objects SET changes = changes + 1
     WHERE id = (SELECT coalesce(part_of, id) FROM runs WHERE seq = NEW.seq); END`,
  `CREATE TRIGGER IF NOT EXISTS run_renamed AFTER UPDATE OF id ON runs BEGIN
     UPDATE objects SET id = NEW.id WHERE id = OLD.id; END`,
  `CREATE TRIGGER IF NOT EXISTS run_removed AFTER DELETE ON runs BEGIN DELETE FROM objects WHERE id = OLD.id; END`,
];

/** Runs arrive in any order, and the history's queries go by `seq`. So that is a time, with this many for a millisecond. */
const PLACES = 1000;

/** This machine's copy of a history in a bucket. It knows which object each run came from or went to. */
export class Mirror {
  readonly history: History;

  constructor(folder: string) {
    this.history = new History(folder);
    const { database } = this.history;
    if (database.all("SELECT 1 FROM sqlite_master WHERE name = 'run_removed'").length > 0) return;
    database.transaction(() => {
      for (const statement of SCHEMA) database.run(statement);
    });
  }

  /** The key of each run that has an object, by its id. */
  keys(): Map<string, string> {
    const rows = this.history.database.all<Record<'id' | 'key', string>>('SELECT id, key FROM objects');
    return new Map(rows.map(({ id, key }) => [id, key]));
  }

  /** Does nothing if another process has changed the run since it was seen to have the object `known`. */
  take(run: StoredRun, key: string, known: string | undefined): void {
    const { database } = this.history;
    const { id } = run.reports[0]!;
    database.transaction(() => {
      const [now] = database.all<{ key: string; changes: number }>('SELECT * FROM objects WHERE id = ?', [id]);
      if (now?.key !== known || now?.changes) return;
      for (const report of run.reports) this.history.save(report);
      this.#place(run);
      database.run('INSERT OR REPLACE INTO objects VALUES (?, ?, 0)', [id, key]);
    });
  }

  unsentIds(): string[] {
    // Listing makes the writes that are waiting, and ends the runs whose drivers have died.
    this.history.list({ limit: 0 });
    const sql = `SELECT id FROM runs LEFT JOIN objects USING (id)
      WHERE part_of IS NULL AND state != 'RUNNING' AND changes IS NOT 0 ORDER BY seq`;
    return this.history.database.all<{ id: string }>(sql).map(({ id }) => id);
  }

  unsent(id: string): UnsentRun | undefined {
    type Row = Record<'counters' | 'overview' | 'details' | 'name', string> &
      Record<'seq' | 'at' | 'clean' | 'judged', number> & { key: string | null; changes: number | null };
    const rows = this.history.database.all<Row>(
      `SELECT counters, overview, details, name, seq, at, clean, summary ->> '$.judged' AS judged, key, changes
       FROM runs JOIN reports USING (seq) LEFT JOIN objects USING (id)
       WHERE id = ?1 OR part_of = ?1 ORDER BY part_of IS NOT NULL, seq`,
      [id],
    );
    const [own, ...steps] = rows;
    if (!own || own.changes === 0) return undefined;
    const reports = rows.map((row) => {
      const [overview, counters, details] = [row.overview, row.counters, row.details].map(parseExactJson) as object[];
      return { ...overview, counters, ...details } as Report;
    });
    const isImport = isImported(reports[0]!);
    return {
      enteredAt: own.key ? Math.floor(own.seq / PLACES) : isImport ? Date.now() : own.at,
      ...{ at: own.at, reports, isClean: own.clean === 1, key: own.key ?? undefined, changes: own.changes ?? 0 },
      judgedSteps: [...new Set(steps.flatMap(({ name, judged }) => (judged ? name : [])))].sort(),
    };
  }

  noteSent(run: UnsentRun, key: string): void {
    const { database } = this.history;
    database.transaction(() => {
      this.#place(run);
      database.run(
        `INSERT INTO objects SELECT id, ?2, 0 FROM runs WHERE id = ?1
         ON CONFLICT (id) DO UPDATE SET key = ?2, changes = max(changes - ?3, 0)`,
        [run.reports[0]!.id, key, run.changes],
      );
    });
  }

  acceptedIds(): string[] {
    return this.history.database.all<{ id: string }>('SELECT id FROM runs WHERE accepted').map(({ id }) => id);
  }

  noteAccepted(id: string): void {
    this.history.database.run('UPDATE runs SET accepted = 1 WHERE id = ?', [id]);
  }

  #place({ enteredAt, at, reports }: StoredRun): void {
    const { database } = this.history;
    let seq = enteredAt * PLACES;
    for (const { id } of reports) {
      while (database.all('SELECT 1 FROM runs WHERE seq = ? AND id != ?', [seq, id]).length > 0) seq++;
      database.run('UPDATE reports SET seq = ? WHERE seq = (SELECT seq FROM runs WHERE id = ?)', [seq, id]);
      database.run('UPDATE runs SET seq = ? WHERE id = ?', [seq++, id]);
    }
    database.run('UPDATE runs SET at = ? WHERE id = ?', [at, reports[0]!.id]);
  }
}
