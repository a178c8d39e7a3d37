import { usageError } from '../../base/errors/maptally-error.js';
import { printable, quote } from '../../base/text/printable.js';
import { assertKnownCounters, type Check, parseCheck } from '../../tracker/analysis/checks/index.js';
import { failureText } from '../../tracker/console/failure-text.js';
import { overviewLines } from '../../tracker/console/report-text.js';
import { checkLines, findingLines, warningLine } from '../../tracker/console/verdict-text.js';
import { importRuns, joinsNoHistory, type StoredImport, storeImport } from '../../tracker/importers/index.js';
import { toFailure } from '../../tracker/report/failure.js';
import type { Report } from '../../tracker/report/report.js';
import { EXIT, note, printJson } from '../output.js';
import { openHistory } from './open-history.js';

export interface ImportFlags {
  name?: string;
  check?: string[];
  job?: string;
  jobName?: string;
  since?: number;
  json?: boolean;
  quiet?: boolean;
}

const OUTCOME_TEXT: Record<StoredImport['outcome'], string> = {
  added: 'Imported',
  replaced: 'Updated from this richer source:',
  kept: 'Already stored:',
};

const hasFailed = ({ state }: Report): boolean => state === 'FAILED' || state === 'KILLED';

/** One job gets its whole table; of several, each gets a line and what is wrong with it. */
function importLines({ report, outcome, checks }: StoredImport, detail: 'whole' | 'brief' | 'quiet'): string[] {
  const { id, name, state, incomplete, warnings, findings } = report;
  if (detail === 'whole') {
    const [title, ...rest] = overviewLines({ ...report, checks }, false);
    return [`${OUTCOME_TEXT[outcome]} ${title}`, ...rest];
  }
  const lines = [
    ...(incomplete ? [`Incomplete: ${printable(incomplete)}`] : []),
    ...warnings.map(warningLine),
    ...(detail === 'brief' ? findings.flatMap(findingLines) : []),
    ...checks.filter(({ passed }) => detail === 'brief' || !passed).flatMap((check) => checkLines(check, report)),
  ];
  if (detail === 'quiet' && lines.length === 0) return [];
  return [printable(`${OUTCOME_TEXT[outcome]} ${id}  ${state}  ${name}`), ...lines.map((line) => `  ${line}`)];
}

function assertHasHistory(reports: readonly Report[], checks: readonly Check[]): void {
  const drift = checks.find(({ usesDrift }) => usesDrift);
  if (!drift || !reports.some(joinsNoHistory)) return;
  throw usageError(`The check ${quote(drift.text)} needs a history, and this job has no name.`, 'Add --name NAME.');
}

function exitStatus(stored: readonly StoredImport[]): number {
  const refused = stored.filter(({ checks }) => checks.some(({ passed }) => !passed));
  if (refused.length === 0) return EXIT.success;
  return refused.some(({ report }) => hasFailed(report)) ? EXIT.failed : EXIT.checkFailed;
}

async function importAndJudge(source: string, flags: ImportFlags): Promise<void> {
  const { name, job: jobId, jobName, since } = flags;
  if (name === '') throw usageError('--name is empty.');
  const checks = (flags.check ?? []).map((text) => parseCheck(text));
  for (const check of checks) assertKnownCounters(check, []);
  let unreadable = false;
  const onUnreadable = (error: Error): void => {
    unreadable = true;
    note(`Error: ${failureText(toFailure(error))}`);
  };
  const onWarning = (warning: string): void => note(warningLine(warning));
  const { reports, isCollection } = await importRuns(source, { name, jobId, jobName, since, onUnreadable, onWarning });
  assertHasHistory(reports, checks);

  const history = await openHistory();
  const stored = reports.map((report) => storeImport(history, report, { checks, renames: name !== undefined }));
  await history.shared?.push();
  process.exitCode = unreadable ? EXIT.failed : exitStatus(stored);
  const isList = isCollection || stored.length > 1;
  const lines = stored.flatMap((each) => importLines(each, flags.quiet ? 'quiet' : isList ? 'brief' : 'whole'));
  if (lines.length > 0) note(lines.join('\n').trimEnd());
  if (flags.json) await printJson(isList ? stored.map(({ report }) => report) : stored[0]!.report);
}

export async function importJobs(source: string, flags: ImportFlags): Promise<void> {
  try {
    await importAndJudge(source, flags);
  } finally {
    // Whatever went wrong here, a closed pipe must not kill the client that is still writing to it.
    if (source === '-' && !process.stdin.isTTY) process.stdin.resume();
  }
}
