import type { CounterTable } from '../../base/counters/counter-table.js';
import type { Counters } from '../../base/counters/counters.js';
import { MaptallyError } from '../../base/errors/maptally-error.js';
import { describeValue } from '../../base/text/printable.js';
import { assertInputsMatch } from '../../run/driver/plan-step.js';
import type { OutputFile } from '../../run/files/publishing/output.js';
import { UNNAMED } from '../../run/job/job.js';
import { assertKnownCounters, judgeCheck, parseCheck } from '../../tracker/analysis/checks/index.js';
import { quarantinedRecords, showReject } from '../../tracker/quarantine/quarantine.js';
import type { CheckResult, ShownReject, Statistics, TaskReport } from '../../tracker/report/report.js';
import { type Difference, firstDifference, shrink } from './difference.js';
import type { Harness, HarnessOptions, TestInput, TestInputs } from './harness.js';
import { describeWay, type Way, waysToRun } from './ways.js';

export interface TestJobOptions extends HarnessOptions {
  /** A file's whole content, or its records: lines, JSON values, or CSV rows as objects or as arrays of cells. A job with `inputs` takes one of those for each name. */
  input?: TestInput | Readonly<Record<string, TestInput>>;
  /** Says that the job's results depend on its splits on purpose, so that only one split is tried. */
  dependsOnSplits?: boolean;
}

export interface TestJobResult {
  /** The lines of all parts, in order. */
  output: string[];
  /** The same for each folder of a named or partitioned output, such as `paid/day=2026-01-31`. */
  outputs: Record<string, string[]>;
  counters: Counters;
  /** By group and name, as in a report. Those of a pipeline are in groups such as `clean.Sales`. */
  distributions: NonNullable<Statistics['distributions']>;
  distincts: NonNullable<Statistics['distincts']>;
  rejects: ShownReject[];
  /** The job's own checks, judged as if it had no history. */
  checks: CheckResult[];
  /** Of a pipeline: the counters of the last run of each step. Its own `counters` add up all its steps', but its ledger has each record once. */
  steps: Record<string, Counters>;
}

export interface Trial extends Omit<TestJobResult, 'counters' | 'steps'> {
  counters: CounterTable;
  files: OutputFile[];
  tasks: TaskReport[];
}

const MOST_RECORDS_SHOWN = 10;

async function differenceError(
  harness: Harness,
  given: TestInputs,
  ways: [Way, Way],
  combines: boolean,
): Promise<MaptallyError> {
  const differenceOn = async (records: TestInputs): Promise<Difference | undefined> =>
    firstDifference(await harness.run(records, ways[0]), await harness.run(records, ways[1]));
  let input = given;
  for (const [name, records] of Object.entries(given)) {
    const shows = (fewer: readonly unknown[]): Promise<boolean> =>
      differenceOn({ ...input, [name]: fewer }).then(Boolean, () => false);
    if (Array.isArray(records)) input = { ...input, [name]: await shrink(records, shows) };
  }
  const difference = (await differenceOn(input)) ?? {
    what: 'a result that is not repeatable',
    expected: '?',
    actual: '?',
  };
  const [plain, other] = ways.map((way) => describeWay(way, combines));
  const records = Object.values(input).every((own) => Array.isArray(own) && own.length <= MOST_RECORDS_SHOWN)
    ? `  on the input: ${describeValue(input[UNNAMED] ?? input)}\n`
    : '';
  const advice =
    ways[1].combining === 'never'
      ? "A task sees only its own split: its variables and taskValue are not the job's. If that is meant, pass dependsOnSplits: true."
      : 'A combiner may run never, once or many times, on any part of the values. For an average, carry the sum and the count, or use mean().';
  const problem = `The job's results depend on how it is run. The smallest difference is in ${difference.what}:
  with ${plain}: ${difference.expected}
  with ${other}: ${difference.actual}\n${records}`;
  return new MaptallyError('RESULTS_DIFFER', `${problem}${advice}`);
}

export async function tryAllWays(
  harness: Harness,
  input: TestInputs,
  options: Pick<TestJobOptions, 'dependsOnSplits'>,
): Promise<Trial> {
  assertInputsMatch(Object.keys(input), harness.plan.description, (name) => `input: { ${name}: […] }`);
  const checks = (harness.job.checks ?? []).map((check) => parseCheck(check));
  for (const check of checks) assertKnownCounters(check, harness.plan.description.declared);
  const ways = waysToRun(harness.job, options.dependsOnSplits ?? false);
  const [plainWay] = ways as [Way];
  const plain = await harness.run(input, plainWay);
  const rejects: ShownReject[] = [];
  for await (const record of quarantinedRecords(plain)) rejects.push(await showReject(record));
  // The built-in counters are to show the job as it is, and so with its combiner.
  let { counters } = plain;
  for (const way of ways.slice(1)) {
    const result = await harness.run(input, way);
    if (firstDifference(plain, result))
      throw await differenceError(harness, input, [plainWay, way], ways.at(-1)!.combining !== 'never');
    if (way.splits === 'one split' && way.combining === 'once') counters = result.counters;
  }
  const { distributions = {}, distincts = {} } = plain;
  const judged = checks.map((check) =>
    judgeCheck(check, { state: 'SUCCEEDED', counters, distributions, distincts }, []),
  );
  const { '': output = [], ...outputs } = plain.outputs;
  return {
    output,
    outputs,
    counters,
    distributions,
    distincts,
    rejects,
    checks: judged,
    files: plain.files,
    tasks: plain.tasks!,
  };
}
