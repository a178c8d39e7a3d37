import { existsSync } from 'node:fs';
import { usageError } from '../../../base/errors/maptally-error.js';
import { didYouMean } from '../../../base/errors/nearest.js';
import { isUrl } from '../../../base/files/paths.js';
import type { Params } from '../../../base/settings/settings.js';
import { SETTINGS } from '../../../base/settings/settings.js';
import { quote } from '../../../base/text/printable.js';
import { JobReach } from '../../modules/bundler/job-reach.js';
import type { JobProgram, Program } from '../../modules/program.js';
import { refuseIgnoredSettings } from '../settings-of-hadoop.js';
import { OWN } from './job-properties.js';

/** Properties that would break the shim or silently do nothing, and what takes their place. */
const REFUSED: [RegExp, string][] = [
  [/^mapreduce\.(map|reduce)\.failures\.maxpercent$/, 'A job with failed tasks has wrong totals; use --skip.'],
  [/^mapreduce\.(map|reduce|task|job)\.skip\./, 'Use --skip.'],
  [/^mapreduce\.output\.fileoutputformat\.compress\.(codec|type)$/, 'Compressed parts are always gzip.'],
  [/^mapreduce\.job\.maps$/, 'Set mapreduce.input.fileinputformat.split.maxsize.'],
  [/^mapreduce\.job\.counters\./, "The report has every counter, and Hadoop's pages keep to the cluster's limits."],
];

const ENVIRONMENT = /^(mapreduce|mapred|yarn)\..*\benv\b/;
const AWS_SECRET = /\bAWS_(SECRET_ACCESS_KEY|SESSION_TOKEN)\b/;

export function refuseProperties(params: Params): void {
  refuseIgnoredSettings(params);
  const own: string[] = [...Object.values(OWN), SETTINGS.rangeMinBytes.property, SETTINGS.allowsEncrypted.property];
  for (const [name, value] of Object.entries(params)) {
    if (ENVIRONMENT.test(name) && AWS_SECRET.test(`${name} ${value}`)) {
      throw usageError(
        `${quote(name)} holds an AWS secret, which Hadoop would store with the job and show in its pages.`,
        'Give the nodes a role, or a file that AWS_SHARED_CREDENTIALS_FILE names.',
      );
    }
    const advice = REFUSED.find(([pattern]) => pattern.test(name))?.[1];
    if (advice) throw usageError(`The Hadoop engine cannot honour ${quote(name)}.`, advice);
    if (name.startsWith('maptally.') && !own.includes(name))
      throw usageError(`There is no setting ${quote(name)}.`, didYouMean(name, own));
  }
}

export function refuseNodeArchive(archive: string): void {
  const named = `${OWN.nodeArchive}, ${quote(archive)},`;
  if (!/\.(tar\.gz|tgz|tar|zip)$/.test(archive))
    throw usageError(`${named} is no archive that YARN unpacks.`, 'Give a .tar.gz, .tgz, .tar or .zip file.');
  if (!isUrl(archive) && !existsSync(archive)) throw usageError(`${named} does not exist.`);
}

export function shippable(program: Program): JobProgram {
  if (program.kind === 'job') return program;
  throw usageError('The Hadoop engine runs job files only.', 'For commands, use mapred streaming.');
}

const reaches = new WeakMap<JobProgram, JobReach>();

/** All that travels with the bundle. */
export function wholeReachOf(program: JobProgram): JobReach {
  if (!reaches.has(program))
    reaches.set(program, new JobReach(program.outside ?? { files: [], packages: [] }, { opensFolders: true }));
  return reaches.get(program)!;
}

/** Such a file might not fail on a node, but find nothing there and give another result. */
export function reviewTiedFiles(program: JobProgram): string[] {
  const [file] = wholeReachOf(program).tiedFiles;
  if (file === undefined) return [];
  throw usageError(
    `${file} uses import.meta, __dirname or __filename without naming a path, so the files that it needs cannot be shipped.`,
    "Name each file or subfolder where the place is used, as in new URL('./rates.json', import.meta.url), or ship it with --file NAME=PATH.",
  );
}
