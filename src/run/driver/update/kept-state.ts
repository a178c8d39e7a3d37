import type { CounterValues } from '../../../base/counters/counter-table.js';
import type { Checksum } from '../../../base/files/checksum.js';
import type { OutsideRead } from '../../../base/files/outside-reads.js';
import type { Evidence } from '../../../tracker/report/evidence.js';
import type { SplitPiece } from '../../../tracker/report/report.js';
import type { Sighting } from '../../files/identity/sighting.js';
import type { Basis } from './basis.js';

// What an output that is made with --update remembers. Stored outputs depend on this: see docs/storage.md.

export const KEPT_VERSION = 1;

/** A file of the folder in which the results are kept. It never changes. */
export interface KeptFile extends Checksum {
  name: string;
}

export interface TakenFile extends Sighting {
  /** It stays through a move, and a changed file gets a new one. */
  id: number;
  /** The path by which it was reached, which gives it its place in the order and its partition. */
  listedAs: string;
  /** The names of the run's inputs that it is of. */
  inputs: string[];
  /** Whether a log that was rotated has taken its place. */
  isRotatedAway?: true | undefined;
}

/** What one map has made. */
export interface KeptMap {
  attempt: string;
  piece: Omit<SplitPiece, 'file' | 'version'>;
  counters: CounterValues;
  evidence: Evidence;
  pairs?: (KeptFile & { ends: number[] }) | undefined;
  /** A job's own lie only in its output. A step's have a `copy`, since a pipeline need not publish them. */
  parts: (Checksum & { name: string; copy?: KeptFile | undefined })[];
}

/** What the maps of one file have made, for one input of a job. */
export interface Share {
  input: string;
  /** Names the file: one that was taken in, or a part that an earlier step has made of one. */
  of: string;
  /** All else that its records depend on, such as its partition. */
  seen: string;
  /** The number by which the pairs of a join name it. */
  source: number;
  /** Whether the ledger of its pipeline has the file from another step. */
  alreadyCounted?: true | undefined;
  maps: KeptMap[];
}

/** Of a job, or of one round of a pipeline's step. */
export interface KeptStep {
  basis: Basis;
  /** What its maps have read by themselves. */
  reads: OutsideRead[];
  /** By input, what its format has settled for all files. */
  agreements: Record<string, unknown>;
  shares: Share[];
  /** Hashes of what was rejected by the tasks that run again each time. */
  rejected?: KeptFile | undefined;
}

export interface KeptState {
  /** The key of the digests of parameters and variables. */
  salt: string;
  nextId: number;
  files: TakenFile[];
  /** The paths that the last run was told to forget, so that it can be repeated. */
  forgotten: string[];
  steps: Record<string, KeptStep>;
  /** The output's, by their paths inside it. */
  parts: Record<string, Checksum>;
}

export const filesOfShare = ({ maps }: Share): KeptFile[] =>
  maps.flatMap(({ pairs, parts }) => [pairs, ...parts.map(({ copy }) => copy)].flatMap((file) => file ?? []));

export const filesOfState = ({ steps }: KeptState): KeptFile[] =>
  Object.values(steps).flatMap(({ shares, rejected }) => [
    ...shares.flatMap(filesOfShare),
    ...(rejected ? [rejected] : []),
  ]);
