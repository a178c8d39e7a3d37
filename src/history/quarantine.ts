import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getAt } from '../counters/by-counter.js';
import type { CounterName } from '../counters/counter-name.js';
import { unreadableInput } from '../errors/maptally-error.js';
import { encodingNamed } from '../formats/encoding.js';
import { readRejectsFile, type StoredReject } from '../formats/rejects-file.js';
import type { Quarantine, Report, ShownReject } from '../report/report.js';
import { parseExactJson, stringifyExactJson } from '../text/exact-json.js';

export interface RejectFilter {
  counter?: CounterName | undefined;
  file?: string | undefined;
  /** How many of the counter's records to pass over in the quarantine's first file. */
  skip?: number | undefined;
}

/** A record in quarantine. Its `line` is from the top of its file, where that is known. */
export type QuarantinedRecord = Omit<StoredReject, 'line'> & { line: number | undefined };

/** In a whole quarantine or one of its files: all records, or those of one counter. */
export function countRejects(
  part: Pick<Quarantine, 'records' | 'byCounter'>,
  counter: CounterName | undefined,
): number {
  return counter ? (getAt(part.byCounter, counter) ?? 0) : part.records;
}

/** A run's rejects, in input order. */
export function* quarantinedRecords(
  { rejects }: Pick<Report, 'rejects'>,
  { counter, file, skip = 0 }: RejectFilter = {},
): Generator<QuarantinedRecord> {
  for (const [index, { name, linesBefore }] of (rejects?.files ?? []).entries()) {
    const path = join(rejects!.folder, name);
    if (!existsSync(path)) throw unreadableInput(`The rejects in ${path} have been moved or removed.`);
    for (const stored of readRejectsFile(path, { counter, skip: index === 0 ? skip : 0 })) {
      if (file !== undefined && stored.origin.file !== file) continue;
      yield { ...stored, line: linesBefore === undefined ? undefined : linesBefore + stored.line };
    }
  }
}

export async function showReject({
  origin,
  causes,
  line,
  offset,
  raw,
  masked,
}: QuarantinedRecord): Promise<ShownReject> {
  const record = masked ?? (await encodingNamed(origin.encoding)).decodeLossy(raw).replace(/\r\n$|[\r\n]$/, '');
  return origin.file === undefined
    ? { key: origin.key, record, causes }
    : { file: origin.file, line, offset, record, causes };
}

const INDEX_NAME = 'report.json';

/** For a run that the history could not take: its quarantine can then be read by the name of its folder. */
export function keepIndexBeside(report: Report, folder: string): void {
  writeFileSync(join(folder, INDEX_NAME), stringifyExactJson(report), { mode: 0o600 });
}

export function reportBeside(folder: string): Report | undefined {
  if (!existsSync(join(folder, INDEX_NAME))) return undefined;
  const report = parseExactJson(readFileSync(join(folder, INDEX_NAME), 'utf8')) as Report;
  return { ...report, rejects: report.rejects && { ...report.rejects, folder } };
}
