import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { usageError } from '../../base/errors/maptally-error.js';
import { removeFolder } from '../../base/files/owned-folder.js';
import { createScratch } from '../../base/files/scratch.js';
import { readSettings } from '../../base/settings/settings.js';
import { printable, quote } from '../../base/text/printable.js';
import { ProfileSource } from '../../run/driver/profile-source.js';
import { starterJob } from '../../run/profile/starter-job.js';
import { causeLine } from '../../tracker/console/failure-text.js';
import { profileLines } from '../../tracker/console/profile-text.js';
import { note, printLines } from '../output.js';
import { type RunFlags, runOnConsole } from './run.js';

export interface ProfileFlags extends Pick<RunFlags, 'D' | 'check' | 'name' | 'workers' | 'json' | 'quiet' | 'stack'> {
  format?: string;
  option?: Record<string, string>;
  mask?: string[];
  job?: string;
}

const LIKE_A_DATE = /\d{4}[-_./]?\d\d|\d\d[-_.]\d\d/;
const NAMING_HINT =
  'To compare it with that of another day, run maptally diff with both ids. With one --name they form a history, which drift() needs.';

const TEXT_OPTIONS = ['encoding', 'delimiter', 'escape', 'comment', 'decimal', 'thousands'];

function optionValue(name: string, text: string): unknown {
  if (TEXT_OPTIONS.includes(name)) return text === '\\t' ? '\t' : text;
  if (name === 'columns' || name === 'require') return text.split(',');
  return /^(true|false|0|[1-9]\d*)$/.test(text) ? JSON.parse(text) : text;
}

function assertWritable(job: string): void {
  if (existsSync(job)) throw usageError(`${quote(job)} exists already.`, 'Give --job the name of a new file.');
  if (!existsSync(dirname(job))) throw usageError(`The folder of ${quote(job)} does not exist.`);
}

export async function profile(input: string[], flags: ProfileFlags): Promise<void> {
  const { D: params = {}, check: checks, workers, json, quiet, stack, job, format } = flags;
  if (job !== undefined) assertWritable(job);
  const options = Object.entries(flags.option ?? {}).map(([name, text]) => [name, optionValue(name, text)]);
  const { splitMaxBytes, splitMinBytes, localFolder } = readSettings(params);
  const source = new ProfileSource({
    given: { ...Object.fromEntries(options), ...(format && { format }) },
    mask: flags.mask ?? [],
    splitBytes: Math.max(splitMaxBytes, splitMinBytes),
  });
  const name =
    flags.name ?? `Profile of ${input.map((path) => (/^-$|:\/\//.test(path) ? path : resolve(path))).join(' ')}`;
  // Its maps write empty parts.
  const folder = createScratch(localFolder);
  const output = join(folder, 'out');
  const report = await runOnConsole(
    source,
    { input, output, params, checks, workers, name },
    { json, quiet, stack, brief: true },
  ).finally(() => removeFolder(folder));
  if (!report.profile) return;
  if (!json) await printLines(profileLines(report.profile));
  if (!quiet) note(`To see it as a page, run maptally ui. It is the run ${report.id}.`);
  if (!quiet && flags.name === undefined && input.some((path) => LIKE_A_DATE.test(path))) note(NAMING_HINT);
  if (job !== undefined) {
    writeFileSync(job, starterJob(report.profile, source.survey!, report), { flag: 'wx' });
    if (!quiet) note(printable(`A starter job is in ${job}. Go on with maptally try.`));
  }
  // A scheduler's mail may show only the last line.
  if (report.error) note(causeLine(report.error));
}
