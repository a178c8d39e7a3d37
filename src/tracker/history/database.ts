import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type Libsql from 'libsql';
import { MaptallyError, messageOf, systemCode } from '../../base/errors/maptally-error.js';

/** Each takes the schema from its index to the next version. Stored histories depend on them, so only append. */
const MIGRATIONS = [
  `CREATE TABLE runs (
     seq INTEGER PRIMARY KEY AUTOINCREMENT,
     id TEXT NOT NULL UNIQUE,
     name TEXT NOT NULL,
     state TEXT NOT NULL,
     at INTEGER NOT NULL,
     clean INTEGER NOT NULL,
     accepted INTEGER NOT NULL DEFAULT 0,
     owner TEXT,
     summary TEXT NOT NULL
   );
   CREATE INDEX runs_by_time ON runs (at, seq);
   CREATE INDEX runs_by_name ON runs (name, at, seq);
   CREATE INDEX runs_by_state ON runs (state);
   CREATE TABLE reports (
     seq INTEGER PRIMARY KEY,
     counters TEXT NOT NULL,
     overview TEXT NOT NULL,
     details TEXT NOT NULL
   );`,
  `CREATE TABLE drift_names (name TEXT PRIMARY KEY);
   INSERT INTO drift_names SELECT DISTINCT name FROM runs JOIN reports USING (seq), json_each(overview, '$.checks')
     WHERE value ->> '$.check' LIKE '%drift%(%';
   CREATE TEMP TABLE quarantined AS SELECT seq,
       (counters ->> '$."maptally.Ledger".RECORDS_REJECTED.total') + (counters ->> '$."maptally.Ledger".RECORDS_SKIPPED.total') AS map,
       coalesce(counters ->> '$."org.apache.hadoop.mapreduce.TaskCounter".REDUCE_SKIPPED_RECORDS.total', 0) AS reduce
     FROM reports WHERE map IS NOT NULL;
   UPDATE reports SET counters = json_set(counters, '$."maptally.Ledger".RECORDS_QUARANTINED',
       json_object('map', map, 'reduce', reduce, 'total', map + reduce))
     FROM quarantined WHERE quarantined.seq = reports.seq;
   UPDATE runs SET summary = json_set(summary, '$.recordsRejected', map + reduce)
     FROM quarantined WHERE quarantined.seq = runs.seq;
   DROP TABLE quarantined;
   ALTER TABLE runs ADD COLUMN part_of TEXT;
   CREATE INDEX runs_by_pipeline ON runs (part_of);`,
];

const BUSY_TIMEOUT_MS = 15_000;
/** For work that can also be done later. */
const BRIEF_TIMEOUT_MS = 1000;

const isLocked = (error: unknown): boolean => systemCode(error)?.startsWith('SQLITE_BUSY') === true;

function loadSqlite(): typeof Libsql {
  try {
    return createRequire(import.meta.url)('libsql');
  } catch (cause) {
    const problem = `There is no history, since its SQLite library, libsql, does not load on ${process.platform} ${process.arch}.`;
    const advice = 'Install maptally with its optional dependencies. On Windows on ARM, use a Node.js for x64.';
    throw new MaptallyError('HISTORY_UNAVAILABLE', problem, { advice, cause });
  }
}

/** The library aborts the process on a boolean, so the type keeps those out. */
export type SqlValue = string | number | null;

/** The history's SQLite file. Values reach SQL only as parameters. */
export class Database {
  readonly #path: string;
  readonly #connection: Libsql.Database;

  constructor(home: string) {
    this.#path = join(home, 'history.db');
    const Connection = loadSqlite();
    this.#connection = this.#guarded(() => {
      mkdirSync(home, { recursive: true, mode: 0o700 });
      // SQLite would make the file readable by everyone. Its journal takes the file's mode.
      if (!existsSync(this.#path)) closeSync(openSync(this.#path, 'a', 0o600));
      return new Connection(this.#path, { timeout: BUSY_TIMEOUT_MS });
    });
    this.#migrate();
  }

  all<Row>(sql: string, values: readonly SqlValue[] = []): Row[] {
    return this.#guarded(() => this.#connection.prepare(sql).all(values) as Row[]);
  }

  run(sql: string, values: readonly SqlValue[] = []): void {
    this.#guarded(() => this.#connection.prepare(sql).run(values));
  }

  /** Takes the write lock first, so that what `work` reads still holds when it writes. It may be nested. */
  transaction<T>(work: () => T): T {
    if (this.#connection.inTransaction) return work();
    this.#execute('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.#execute('COMMIT');
      return result;
    } finally {
      if (this.#connection.inTransaction) this.#execute('ROLLBACK');
    }
  }

  get inTransaction(): boolean {
    return this.#connection.inTransaction;
  }

  /** A transaction that gives up soon, and returns false, if another program holds a lock. A reader's is enough. */
  tryTransaction(work: () => void): boolean {
    this.#execute(`PRAGMA busy_timeout = ${BRIEF_TIMEOUT_MS}`);
    try {
      this.transaction(work);
      return true;
    } catch (error) {
      if (isLocked((error as Error).cause)) return false;
      throw error;
    } finally {
      this.#execute(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    }
  }

  close(): void {
    this.#connection.close();
  }

  #execute(sql: string): void {
    this.#guarded(() => this.#connection.exec(sql));
  }

  #migrate(): void {
    // Pruned samples must not linger in free pages.
    this.#execute('PRAGMA secure_delete = ON');
    const version = (): number => this.all<{ user_version: number }>('PRAGMA user_version')[0]!.user_version;
    if (version() === MIGRATIONS.length) return;
    this.transaction(() => {
      if (version() > MIGRATIONS.length) {
        throw new MaptallyError('HISTORY_UNAVAILABLE', `A newer maptally wrote the history in ${this.#path}.`, {
          advice: 'Upgrade, or set MAPTALLY_HOME to another folder.',
        });
      }
      for (const migration of MIGRATIONS.slice(version())) this.#execute(migration);
      this.#execute(`PRAGMA user_version = ${MIGRATIONS.length}`);
    });
  }

  #guarded<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw new MaptallyError('HISTORY_UNAVAILABLE', `Cannot use the history in ${this.#path}: ${messageOf(error)}.`, {
        advice: isLocked(error)
          ? 'Another program holds a lock on it. End its transaction, and try again.'
          : 'Set MAPTALLY_HOME to a folder that can be written.',
        cause: error,
      });
    }
  }
}
