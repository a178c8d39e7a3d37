import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CounterName } from '../../base/counters/counter-name.js';
import { type MaptallyError, unreadableInput } from '../../base/errors/maptally-error.js';
import { encodingNamed } from '../../base/text/encoding.js';
import { parseExactJson, stringifyExactJson } from '../../base/text/exact-json.js';
import { RejectNames } from '../report/hiding/stand-ins.js';
import { lineInFile } from '../report/join-places.js';
import { lastingPath } from '../report/lasting-paths.js';
import type { RejectFilter } from '../report/reject-filter.js';
import { causeTest, filesFor, pathTest } from '../report/reject-filter.js';
import type { RejectsFile, Report, ShownReject } from '../report/report.js';
import { asItStands } from '../report/story.js';
import type { Origin, RejectSelection } from './rejects-file.js';
import { positionOf, readRejectsFile, type StoredReject } from './rejects-file.js';
import { wordPatterns } from './text-pattern.js';

/** A record in quarantine. Its `line` is from the top of its file, where that is known. */
export type QuarantinedRecord = Omit<StoredReject, 'line'> & {
  line: number | undefined;
  names: RejectNames;
  keptIn: RejectsFile;
};

/** It never sees the hidden part of a path. */
function originTest(
  { inputs = [] }: Pick<Report, 'inputs'>,
  file: string,
  names: RejectNames,
): (origin: Origin) => boolean {
  const isMeant = pathTest(file, inputs);
  return (origin) => {
    const real = origin.file ?? origin.emittedFrom;
    const path = real && names.path(real);
    return path !== undefined && isMeant(path);
  };
}

function lineOf(
  stored: Pick<StoredReject, 'origin' | 'line' | 'offset'>,
  { linesBefore, splitLines }: RejectsFile,
): number | undefined {
  const { file, emittedFrom, source } = stored.origin;
  if (file !== undefined) return linesBefore === undefined ? undefined : linesBefore + stored.line;
  return emittedFrom === undefined || source === undefined || !splitLines
    ? undefined
    : lineInFile(splitLines, source, stored);
}

/**
 * A run's rejects, in input order. `position.skip` is counted down for each, and those above zero are passed over.
 * With the history's `digest`, hidden paths and names are shown as in the report, and otherwise not at all.
 */
export function* quarantinedRecords(
  report: Pick<Report, 'rejects' | 'inputs'>,
  filter: RejectFilter = {},
  { position = { skip: 0 }, digest }: { position?: { skip: number }; digest?: (text: string) => string } = {},
): Generator<QuarantinedRecord> {
  const { rejects } = report;
  const { counter, file, line: asked, search } = filter;
  const [names, isCause] = [new RejectNames(rejects, digest), causeTest(counter)];
  const selection: RejectSelection = Object.assign(position, {
    hasCause: isCause && ((cause: CounterName) => isCause(names.counter(cause))),
    isFrom: file === undefined ? undefined : originTest(report, file, names),
    patternsIn: search ? wordPatterns(search) : undefined,
  });
  for (const keptIn of filesFor(rejects, filter)) {
    const path = join(rejects!.folder, keptIn.name);
    if (!existsSync(path)) throw rejectsGone(path);
    if (asked !== undefined)
      selection.isAt = (origin, line, offset) =>
        asked === (origin.byRow ? offset + 1 : lineOf({ origin, line, offset }, keptIn));
    for (const stored of readRejectsFile(path, selection))
      yield { ...stored, line: lineOf(stored, keptIn), names, keptIn };
  }
}

export const rejectsGone = (path: string): MaptallyError =>
  unreadableInput(`The rejects in ${path} have been moved or removed.`, 'Put them back, or run the job again.');

/** With `unmasked`, it has the whole record, reasons, path and names. */
export async function showReject(stored: QuarantinedRecord, unmasked = false): Promise<ShownReject> {
  const { origin, line, offset, raw, names } = stored;
  const real = origin.file ?? origin.emittedFrom;
  const file = real && (unmasked ? lastingPath(real) : names.path(real));
  const masked = unmasked ? undefined : stored.masked;
  const record = masked ?? (await encodingNamed(origin.encoding)).decodeLossy(raw).replace(/\r\n$|[\r\n]$/, '');
  const causes = stored.causes.map(({ counter, reason, privateReason }) => ({
    counter: unmasked ? counter : names.counter(counter),
    reason: (unmasked && privateReason) || (file === real ? reason : reason?.replaceAll(real!, () => file!)),
  }));
  return origin.file === undefined
    ? {
        key: origin.key,
        ...(file && { file, ...positionOf(origin, { line, offset }) }),
        record,
        emittedBy: stored.keptIn.emittingRecords?.find(({ source, at }) => source === origin.source && at === offset)
          ?.record,
        causes,
      }
    : { file, ...positionOf(origin, { line, offset }), record, causes };
}

const INDEX_NAME = 'report.json';
export const PRIVATE_NAME = 'private.json';

function writeReport(report: Report, folder: string, name: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, name), stringifyExactJson(report), { mode: 0o600 });
}

const readReport = (path: string): Report | undefined =>
  existsSync(path) ? (parseExactJson(readFileSync(path, 'utf8')) as Report) : undefined;

/** For a run that the history could not take: its quarantine can then be read by the name of its folder. */
export const keepIndexBeside = (report: Report, folder: string): void => writeReport(report, folder, INDEX_NAME);

export function reportBeside(folder: string): Report | undefined {
  const report = readReport(join(folder, INDEX_NAME));
  return report && { ...report, rejects: report.rejects && { ...report.rejects, folder } };
}

export const keepPrivateReport = (report: Report): void => writeReport(report, report.privateFolder!, PRIVATE_NAME);

/** The report with all that a mask has hidden from it, but for the masked parts of records. */
export function privateReport(report: Report): Report {
  const { privateFolder, id, state } = report;
  if (privateFolder === undefined) return report;
  const whole = readReport(join(privateFolder, PRIVATE_NAME));
  // It was written when the run ended, so only the history knows what has followed.
  if (whole) return { ...asItStands(whole, report), findings: report.findings, kept: report.kept };
  throw unreadableInput(
    `There is no private report of ${id} in ${privateFolder}.`,
    state === 'RUNNING' ? 'It is written when the run ends.' : 'It was moved or removed, or the driver died first.',
  );
}

/** Whether maptally wrote the file of this name in a quarantine. Users put their mended records there too. */
export const isOwnFile = (name: string): boolean =>
  name === INDEX_NAME || name === PRIVATE_NAME || /^attempt_\d+_\d+_[mr]_\d+_\d+\.rejects$/.test(name);

/** Removes our files from a local quarantine, but for the `kept` ones, and the folder if that leaves it empty. */
export function clearQuarantine(folder: string, kept: readonly Pick<RejectsFile, 'name'>[] = []): void {
  if (!existsSync(folder)) return;
  const keptNames = new Set(kept.map(({ name }) => name));
  for (const name of readdirSync(folder)) if (isOwnFile(name) && !keptNames.has(name)) rmSync(join(folder, name));
  if (readdirSync(folder).length === 0) rmdirSync(folder);
}
