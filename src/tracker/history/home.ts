import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { usageError } from '../../base/errors/maptally-error.js';
import { schemeOf } from '../../base/files/paths.js';
import type { Report } from '../report/report.js';

/** A run that is about to ask the history, with its names as they are stored. */
export interface Asker {
  at: number;
  name: string;
  file: string;
  outputs: readonly string[];
  /** The runs that its output names. */
  ids: readonly string[];
}

/** A home that many machines use. The local home is its mirror, and all queries go to that. */
export interface SharedHome {
  /** Refuses a run whose report or rejects would not be safe there. */
  admit(shown: Report, output: string): void;
  /** Brings the mirror up to date. For a run, it adds only what that can ask for. */
  pull(asker?: Asker): Promise<void>;
  /** Sends all that only the mirror has. It fails unless the run with this id is there in the end. */
  push(id?: string): Promise<void>;
  /** Puts a run's files where its report says they are. */
  fetch(report: Report, what: 'rejects' | 'private report'): Promise<void>;
  remove(ids: readonly string[]): Promise<void>;
}

/** MAPTALLY_HOME, if it is on S3. */
export function homeUrl(): string | undefined {
  const { MAPTALLY_HOME = '' } = process.env;
  const scheme = schemeOf(MAPTALLY_HOME);
  if (scheme === undefined) return undefined;
  if (scheme === 's3') return MAPTALLY_HOME.replace(/\/+$/, '');
  throw usageError(`MAPTALLY_HOME cannot be a ${scheme}:// URL.`, 'Set it to a local folder, or to s3://BUCKET/PATH.');
}

/** Where history and rejects live on this machine. */
export function homeFolder(): string {
  const { MAPTALLY_HOME, AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, AWS_PROFILE } = process.env;
  const url = homeUrl();
  if (url === undefined) return MAPTALLY_HOME ? resolve(MAPTALLY_HOME) : stateFolder();
  // Two servers can each have a bucket of that name, and a profile can name a server.
  const place = `${AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL || AWS_PROFILE || ''} ${url}`;
  return join(stateFolder(), 'mirrors', createHash('sha256').update(place).digest('hex').slice(0, 16));
}

function stateFolder(): string {
  const paths = envPaths('maptally', { suffix: '' });
  // On Linux the library's place for logs is the state folder, ~/.local/state.
  return process.platform === 'darwin' || process.platform === 'win32' ? paths.data : paths.log;
}

/** A run's private folder. Only ids that maptally made itself have one. */
export const runFolder = (home: string, id: string): string =>
  join(home, 'runs', encodeURIComponent(id).replaceAll('.', '%2E'));

/** A step's lies inside its pipeline's. */
export const ownRejectsFolder = (home: string, id: string, partOf?: string): string =>
  partOf ? join(ownRejectsFolder(home, partOf), id) : join(runFolder(home, id), 'rejects');
