import { isObject } from '../../base/data/field-rules.js';
import { usageError } from '../../base/errors/maptally-error.js';
import { assertKnownOptions } from '../../base/errors/nearest.js';
import { schemeOf } from '../../base/files/paths.js';
import { LIMITS } from '../../base/settings/limits.js';
import { usableCores } from '../../base/settings/machine.js';
import { type Params, readSettings, SETTINGS, type Settings } from '../../base/settings/settings.js';
import { parseSkipBudget } from '../../base/settings/skip-budget.js';
import { phrase, plain } from '../../base/text/phrase.js';
import { describeValue, quote } from '../../base/text/printable.js';
import type { EngineName } from '../../tracker/report/report.js';
import { STDIN } from '../files/listing/list-inputs.js';
import type { Change } from '../files/publishing/output.js';
import { UNNAMED } from '../job/job.js';

type Paths = string | readonly string[];

/** How to run a job. Each has the meaning of the command line's option of that name. */
export interface RunOptions {
  /** Files, folders and patterns; `-` is standard input. A job with `inputs` takes them by name. Only a pipeline can do without. */
  input?: Paths | Readonly<Record<string, Paths>> | undefined;
  output: string;
  overwrite?: boolean | undefined;
  append?: boolean | undefined;
  update?: boolean | undefined;
  /** With `update`: the files or folders whose share is taken out. */
  forget?: readonly string[] | undefined;
  /** With `update`: the folder that gets the maps' results, in place of the output. */
  keep?: string | undefined;
  overwritePartitions?: boolean | undefined;
  /** With `append` or `update`: takes in a file although another had the same records. */
  allowCopies?: boolean | undefined;
  /** The `-D` values: settings, and the job's own parameters. */
  params?: Readonly<Record<string, string | number | boolean>> | undefined;
  /** Side files and folders, by name. */
  files?: Readonly<Record<string, string>> | undefined;
  reducers?: number | undefined;
  workers?: number | undefined;
  skip?: number | string | undefined;
  /** In addition to the job's own. */
  checks?: readonly string[] | undefined;
  name?: string | undefined;
  /** The folder that gets the run's quarantine, in place of MAPTALLY_HOME. */
  rejects?: string | undefined;
  engine?: EngineName | undefined;
}

const OPTION_NAMES: readonly (keyof RunOptions)[] = [
  'input',
  'output',
  'overwrite',
  'append',
  'update',
  'forget',
  'keep',
  'overwritePartitions',
  'allowCopies',
  'params',
  'files',
  'reducers',
  'workers',
  'skip',
  'checks',
  'name',
  'rejects',
  'engine',
];

/** Options that have been checked, with their defaults. */
export interface RunRequest extends RunOptions {
  input: Readonly<Record<string, readonly string[]>>;
  params: Params;
  settings: Settings;
  files: Readonly<Record<string, string>>;
  workers: number;
  checks: readonly string[];
  engine: EngineName;
  /** Given if it changes its output in place. */
  change: Change | undefined;
}

/** Other commands take a dash for standard output, so it must not become the name of a folder. */
function assertNotDash(folder: string | undefined, what: string): void {
  if (folder !== '-') return;
  throw usageError(
    phrase`The ${plain(what)} is a folder of files, so it cannot be - for standard output.`,
    phrase`Name a folder, and print its files afterwards. For a folder named -, write ./-.`,
  );
}

export function paramsOf({ params, reducers }: Pick<RunOptions, 'params' | 'reducers'>): Params {
  const given = { ...params, ...(reducers !== undefined && { [SETTINGS.reducers.property]: reducers }) };
  return Object.fromEntries(Object.entries(given).map(([name, value]) => [name, String(value)]));
}

export const needsInput = (name: string): Error =>
  usageError(`A job needs an input${name && ` for ${quote(name)}`}: a file, a folder or a pattern.`);

function changeOf(options: RunOptions, paths: readonly string[]): Change | undefined {
  const { overwrite, append, update, overwritePartitions } = options;
  const given = { overwrite, append, update, 'overwrite-partitions': overwritePartitions };
  const [way, other] = (Object.keys(given) as (keyof typeof given)[]).filter((name) => given[name]).sort();
  if (other) throw usageError(`Give either --${way} or --${other}.`);
  if ((append || update) && (paths.length === 0 || paths.includes(STDIN)))
    throw usageError(`--${way} needs input files, since the output notes which ones it has taken in.`);
  if (options.allowCopies && !append && !update)
    throw usageError('--allow-copies needs --append or --update.', 'Without those, every file is read, copies too.');
  for (const name of ['forget', 'keep'] as const) {
    if (options[name]?.length && !update) throw usageError(`--${name} needs --update.`);
    if ([options[name]].flat().includes('')) throw usageError(`--${name} needs a path.`);
  }
  return way === 'overwrite' ? undefined : way;
}

export function checkOptions(options: RunOptions): RunRequest {
  assertKnownOptions(options, OPTION_NAMES);
  const { output, workers = usableCores(), engine = 'local' } = options;
  const named =
    isObject(options.input) && !Array.isArray(options.input) ? options.input : { [UNNAMED]: options.input ?? [] };
  const input = Object.fromEntries(
    Object.entries(named)
      .filter(([name, given]) => name !== UNNAMED || [given].flat().length > 0)
      .map(([name, given]) => [
        name,
        ([given].flat() as string[]).map((given) => (given === '/dev/stdin' ? STDIN : given)),
      ]),
  );
  const paths = Object.values(input).flat();
  if (Object.values(input).filter((own) => own.includes(STDIN)).length > 1)
    throw usageError('Only one input can read standard input.');
  const [lacking] = Object.entries(input).find(([, own]) => own.length === 0 || own.includes('')) ?? [];
  if (lacking !== undefined) throw needsInput(lacking);
  const change = changeOf(options, paths);
  if (!output) throw usageError('A job needs an output folder.');
  assertNotDash(output, 'output');
  assertNotDash(options.rejects, 'quarantine');
  if (!Number.isInteger(workers) || workers < 1 || workers > LIMITS.workers) {
    throw usageError(`workers must be a whole number from 1 to ${LIMITS.workers}, not ${describeValue(workers)}.`);
  }
  if (engine !== 'local' && engine !== 'hadoop')
    throw usageError(`There is no engine ${quote(engine)}.`, 'The engines are local and hadoop.');
  if (engine === 'hadoop' && options.workers !== undefined) {
    throw usageError(
      'The Hadoop engine has no --workers: YARN decides how many tasks run at once.',
      'To cap that, set mapreduce.job.running.map.limit and mapreduce.job.running.reduce.limit with -D.',
    );
  }
  const fileUrl = [
    ...paths,
    output,
    ...Object.values(options.files ?? {}),
    options.rejects ?? '',
    options.keep ?? '',
  ].find((path) => schemeOf(path) === 'file');
  if (fileUrl) throw usageError(`${quote(fileUrl)} is a file:// URL.`, 'Give a local file by its path.');
  parseSkipBudget(options.skip);
  const params = paramsOf(options);
  return {
    ...options,
    input,
    params,
    settings: readSettings(params),
    files: options.files ?? {},
    workers,
    checks: [options.checks ?? []].flat(),
    forget: options.forget && [options.forget].flat(),
    change,
    engine,
  };
}
