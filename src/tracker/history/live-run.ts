import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CounterTable } from '../../base/counters/counter-table.js';
import { renamePatiently } from '../../base/files/rename-patiently.js';
import { parseExactJson, stringifyExactJson } from '../../base/text/exact-json.js';
import type { Report } from '../report/report.js';
import { runFolder } from './home.js';

/** A driver reports four times a second. */
const SILENCE_MS = 10_000;

/**
 * What a running job and other processes tell each other: its latest report, and a request to stop. These are files,
 * so that many jobs can report often without taking turns at the database.
 */
export class LiveRun {
  readonly #folder: string;

  constructor(home: string, id: string) {
    this.#folder = runFolder(home, id);
  }

  /** `committed` has the totals of the winners alone, which are what counts if the driver dies. */
  write(report: Report, committed: CounterTable | undefined): void {
    this.#put('live.new', stringifyExactJson({ ...report, committed }));
    renamePatiently(join(this.#folder, 'live.new'), join(this.#folder, 'live.json'));
  }

  /** Says that the driver is awake, although it has no new report. */
  touch(): void {
    utimesSync(join(this.#folder, 'live.json'), new Date(), new Date());
  }

  read(): Report | undefined {
    return this.readWhole()?.report;
  }

  readWhole(): { report: Report; committed: CounterTable | undefined } | undefined {
    try {
      const path = join(this.#folder, 'live.json');
      const heardAt = Math.round(statSync(path).mtimeMs);
      const isSilent = Date.now() - heardAt > SILENCE_MS;
      const text = readFileSync(path, 'utf8');
      const { committed, ...report } = parseExactJson(text) as Report & { committed?: CounterTable };
      return { report: isSilent ? { ...report, silentSince: heardAt } : report, committed };
    } catch {
      // The run has not reported yet, or has just ended.
      return undefined;
    }
  }

  requestKill(): void {
    this.#put('kill', '');
  }

  get killRequested(): boolean {
    return existsSync(join(this.#folder, 'kill'));
  }

  clear(): void {
    for (const name of ['live.new', 'live.json', 'kill']) rmSync(join(this.#folder, name), { force: true });
    try {
      rmdirSync(this.#folder);
    } catch {
      // It holds rejects, or was never made.
    }
  }

  #put(name: string, content: string): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.#folder, name), content, { mode: 0o600 });
  }
}
