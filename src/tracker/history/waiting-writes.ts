import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MaptallyError, messageOf, systemCode } from '../../base/errors/maptally-error.js';
import type { Owner } from '../../base/files/owner.js';
import { parseExactJson, stringifyExactJson } from '../../base/text/exact-json.js';
import type { Report } from '../report/report.js';

/** What a run tells the history. Making it twice does no harm. */
export type Write = { report: Report; owner?: Owner | undefined } | { usesDrift: string };

/** Writes that met a locked database. They lie beside it, and the next process that gets the lock makes them. */
export class WaitingWrites {
  readonly #folder: string;

  constructor(home: string) {
    this.#folder = join(home, 'waiting');
  }

  add(write: Write): void {
    const path = join(this.#folder, `${Date.now()}-${randomBytes(6).toString('hex')}`);
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(path, stringifyExactJson(write), { mode: 0o600, flush: true });
      renameSync(path, `${path}.json`);
    } catch (cause) {
      const problem = `The history is locked, and ${this.#folder} cannot be written: ${messageOf(cause)}.`;
      throw new MaptallyError('HISTORY_UNAVAILABLE', problem, { cause });
    }
  }

  /** The oldest first. */
  names(): string[] {
    const all = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    return all.filter((name) => name.endsWith('.json')).sort();
  }

  /** Undefined if another process has made it meanwhile. */
  read(name: string): Write | undefined {
    try {
      return parseExactJson(readFileSync(join(this.#folder, name), 'utf8')) as Write;
    } catch (error) {
      if (systemCode(error) === 'ENOENT') return undefined;
      throw error;
    }
  }

  remove(name: string): void {
    rmSync(join(this.#folder, name), { force: true });
  }
}
