import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { GROUP, isUserGroup } from '../../base/counters/built-in.js';
import { entriesOf } from '../../base/counters/by-counter.js';
import { printable, printableLines } from '../../base/text/printable.js';
import { grouped, plural } from '../../base/text/units.js';
import { outputOf } from '../../run/formats/find-format.js';
import { failureText, placeText } from '../../tracker/console/failure-text.js';
import { tableLines } from '../../tracker/console/table.js';
import { shortLabel } from '../../tracker/console/verdict-text.js';
import { digesterIn } from '../../tracker/history/digest.js';
import { History } from '../../tracker/history/history.js';
import { privateReport, quarantinedRecords, showReject } from '../../tracker/quarantine/quarantine.js';
import type { Report } from '../../tracker/report/report.js';
import { note, write } from '../output.js';

const SHOWN_REJECTS = 10;

interface Showing {
  limit: number;
  raw?: boolean | undefined;
  stack?: boolean | undefined;
}

/** Text as it is, and the records of a binary format as lines. */
async function contentOf(path: string): Promise<string | Buffer> {
  const bytes = path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path);
  const format = /\.(parquet|pairs)$/.exec(path)?.[1];
  if (!format) return bytes;
  return (await outputOf({ format }).linesOf([bytes], { format })).map((line) => `${line}\n`).join('');
}

/** The main output, and then each other folder under its name. */
async function printOutput(output: string): Promise<void> {
  const names = readdirSync(output, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /(^|[\\/])part-[mr]-[^\\/]*$/.test(name),
  );
  let folder = '.';
  for (const name of [
    ...names.filter((one) => dirname(one) === '.').sort(),
    ...names.filter((one) => dirname(one) !== '.').sort(),
  ]) {
    if (dirname(name) !== folder) await write(`== ${printable(dirname(name))}\n`);
    folder = dirname(name);
    const content = await contentOf(join(output, name));
    await write(process.stdout.isTTY ? printableLines(content.toString()) : content);
  }
}

function logLines({ tasks = [], log }: Report): string[] {
  const logs = [log, ...tasks.map(({ attempts }) => attempts.at(-1)?.log)];
  return logs.flatMap((text) => (text ? printableLines(text.replace(/\n$/, '')) : []));
}

function measureLines({ counters, distributions = {}, distincts = {} }: Report): string[] {
  const own = [...entriesOf(counters)].filter(([{ group }]) => isUserGroup(group) || group === GROUP.outputs);
  const rows = [
    ...own.map(([counter, { total }]) => [shortLabel(counter), grouped(total ?? 0)]),
    ...Array.from(entriesOf(distributions), ([name, { count, min, p50, max }]) => [
      ...[shortLabel(name), grouped(count)],
      min === undefined ? 'numbers' : `numbers from ${min} to ${max}, median ${p50}`,
    ]),
    ...Array.from(entriesOf(distincts), ([name, { count }]) => [shortLabel(name), grouped(count), 'different values']),
  ];
  return tableLines(rows, [1]);
}

async function rejectLines(report: Report, raw: boolean | undefined): Promise<string[]> {
  const lines: string[] = [];
  for (const record of quarantinedRecords(report, {}, { digest: digesterIn() })) {
    if (lines.length === SHOWN_REJECTS)
      return [...lines, `… and ${plural(report.rejects!.records - SHOWN_REJECTS, 'more reject')}`];
    const shown = await showReject(record, raw);
    const causes = shown.causes.map(
      ({ counter, reason }) => shortLabel(counter) + (reason ? ` (${printable(reason)})` : ''),
    );
    lines.push(`${causes.join(', ')} at ${placeText(shown)}`);
  }
  return lines;
}

function ledgerLine({ counters }: Report): string[] {
  const count = (name: string): string =>
    grouped(counters[GROUP.ledger]?.[`RECORDS_${name.toUpperCase()}`]?.total ?? 0);
  const parts = ['used', 'filtered', 'rejected', 'skipped'].map((name) => `${count(name)} ${name}`);
  return counters[GROUP.ledger] ? [`Records: ${count('read')} read = ${parts.join(' + ')}`] : [];
}

function runsOf(report: Report): [title: string[], run: Report][] {
  if (!report.steps) return [[[], report]];
  const history = new History();
  try {
    return report.steps.map(({ id, name }) => [[`Step ${name}:`], history.resolve(id)]);
  } finally {
    history.close();
  }
}

/** The output goes to standard output, and all else to standard error. */
export async function printTrial(report: Report, output: string, { limit, raw, stack }: Showing): Promise<void> {
  const opened = (run: Report): Report => (raw ? privateReport(run) : run);
  const runs = runsOf(report);
  for (const run of new Set([report, ...runs.map(([, run]) => run)]))
    for (const line of logLines(opened(run))) note(line);
  if (!report.error && existsSync(output)) await printOutput(output);
  for (const [title, run] of runs) {
    if (run.error) continue;
    const lines = [...measureLines(opened(run)), ...(await rejectLines(run, raw)), ...ledgerLine(run)];
    note([...title, ...lines.map((line) => (title.length > 0 ? `  ${line}` : line))].join('\n'));
  }
  const { error, warnings } = opened(report);
  for (const warning of warnings) note(`Warning: ${printableLines(warning)}`);
  note(
    error
      ? `Error: ${failureText(error, stack)}`
      : `This was a trial of at most ${plural(limit, 'record')} for each input. Nothing was stored.`,
  );
  if (report.privateFolder && !raw) note('A mask or a hidden -D value hides what may be data. To see it, add --raw.');
}
